#include "models/policies/backfill/waiting_queue.hpp"

#include <tuple>
#include <utility>

#include "models/core/sorted.hpp"

namespace egret {
namespace {

constexpr std::size_t kFewestEntriesDropped = 64;

/// Of a request, or of a group's key. The order among shapes decides nothing.
template <class Job>
auto room_needed(const Job& job) {
  return std::tuple(job.cores, job.memory_per_core, job.allowed_classes, reinterpret_cast<std::uintptr_t>(job.shape));
}

}  // namespace

std::vector<WaitingQueue::Key>::iterator WaitingQueue::place_of(const JobRequest& job) {
  const auto as_wide = first_not(index_, [&](const Key& key) { return key.cores < job.cores; });
  const auto is_before = [&](const Key& key) { return room_needed(key) < room_needed(job); };
  if (as_wide == index_.end() || !is_before(*as_wide)) return as_wide;
  return std::partition_point(as_wide, index_.end(), is_before);
}

WaitingQueue::Group& WaitingQueue::group_for(const JobRequest& job, const Cluster& cluster) {
  const auto key = place_of(job);
  if (key != index_.end() && room_needed(*key) == room_needed(job)) return *key->group;
  Key& emptied = emptied_[job.cores % emptied_.size()];
  Group* group = std::exchange(emptied.group, nullptr);
  if (group == nullptr || room_needed(emptied) != room_needed(job)) {
    if (group == nullptr) group = &groups_.take();
    group->demand = Demand(job, cluster, class_order_);
  }
  index_.insert(key, {job.cores, job.memory_per_core, job.allowed_classes, job.shape, group});
  return *group;
}

bool WaitingQueue::belongs(const JobRequest& job, const Forecast& forecast, const Cohort& cohort) const {
  const JobRequest& other = *cohort.oldest;
  if (job.limit != other.limit || job.priority != other.priority || job.takes_trials != other.takes_trials ||
      job.submit < this->job(cohort.last).submit)
    return false;
  if (!by_user_) return forecast.whole == cohort.estimate && forecast.trial == cohort.trial;
  return job.user == other.user && job.executable == other.executable && job.queue == other.queue &&
         job.limit_known == other.limit_known;
}

Cohort& WaitingQueue::push(const JobRequest& job, const Forecast& forecast, Seconds survived,
                           std::optional<Ticket> place, const Cluster& cluster) {
  const Ticket ticket = place.value_or(first_ticket_ + entries_.size());
  Entry& entry = place ? entries_[ticket - first_ticket_] : entries_.emplace_back();
  oldest_ = std::min<std::size_t>(oldest_, ticket - first_ticket_);
  const Seconds time = by_user_ ? job.limit : forecast.whole.run_time;
  Group& group = group_for(job, cluster);

  Cohort* like = nullptr;
  if (merges_) {
    group.cohorts.for_each(time, time, [&](Cohort& cohort) {
      if (like == nullptr && cohort.survived == survived && cohort.last < ticket && belongs(job, forecast, cohort))
        like = &cohort;
    });
  }
  if (like != nullptr) {
    entries_[like->last - first_ticket_].follower = ticket;
    entry = {&job, like, ticket};
    like->last = ticket;
    like->estimate = forecast.whole;
    like->trial = forecast.trial;
    ++like->size;
    return *like;
  }
  Member& member = members_.take();
  member = {
      {{&job, ticket, ticket, 1, forecast.whole, 0, group.demand.homes(), &group.demand, survived, forecast.trial},
       time,
       births_++},
      &group,
      all_.size()};
  entry = {&job, &member, ticket};
  all_.push_back(&member);
  group.cohorts.insert(member);
  if (by_user_ && job.user) {
    if (*job.user >= of_user_.size()) of_user_.resize(*job.user + 1);
    of_user_[*job.user].push_back(&member);
  }
  return member;
}

void WaitingQueue::set_scores(Cohort& cohort, std::array<double, 2> scores) {
  auto& member = static_cast<Member&>(cohort);
  if (member.scores == scores) return;
  member.scores = scores;
  member.group->cohorts.update(member);
}

bool WaitingQueue::pop(Cohort& cohort) {
  auto& member = static_cast<Member&>(cohort);
  Group& group = *member.group;
  const bool has_more = --cohort.size > 0;
  entries_[cohort.first - first_ticket_].cohort = nullptr;
  if (has_more) {
    cohort.first = follower(cohort.first);
    cohort.oldest = &job(cohort.first);
    group.cohorts.update(member);
  } else {
    group.cohorts.erase(member);
    if (group.cohorts.empty()) {
      const auto key = place_of(*cohort.oldest);
      const Key older = std::exchange(emptied_[key->cores % emptied_.size()], *key);
      if (older.group != nullptr) groups_.give_back(*older.group);
      index_.erase(key);
    }
    all_.back()->position = member.position;
    all_[member.position] = all_.back();
    all_.pop_back();
    if (by_user_ && cohort.oldest->user) std::erase(of_user_[*cohort.oldest->user], &cohort);
    members_.give_back(member);
  }
  while (oldest_ < entries_.size() && entries_[oldest_].cohort == nullptr) ++oldest_;
  while (done_ < oldest_ && !entries_[done_].is_held) ++done_;
  if (done_ > kFewestEntriesDropped + entries_.size() / 2) {
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(done_));
    oldest_ -= done_;
    first_ticket_ += std::exchange(done_, 0);
  }
  return has_more;
}

}  // namespace egret
