#include "models/policies/waiting_queue.hpp"

namespace egret {

std::vector<WaitingQueue::Key>::iterator WaitingQueue::first_like(const JobRequest& job) {
  return std::ranges::partition_point(
      index_, [&](const Key& key) { return key.cores != job.cores ? key.cores < job.cores : key.limit < job.limit; });
}

bool WaitingQueue::belongs(const JobRequest& job, Estimate estimate, const Cohort& cohort) const {
  const JobRequest& other = *cohort.oldest;
  if (job.memory_per_core != other.memory_per_core || job.allowed_classes != other.allowed_classes ||
      job.priority != other.priority || job.submit < this->job(cohort.last).submit) {
    return false;
  }
  if (!by_user_) return estimate == cohort.estimate;
  return job.user == other.user && job.executable == other.executable && job.queue == other.queue &&
         job.limit_known == other.limit_known;
}

Cohort& WaitingQueue::push(const JobRequest& job, Estimate estimate, const Cluster& cluster) {
  const Ticket ticket = first_ticket_ + entries_.size();

  auto key = first_like(job);
  for (; key != index_.end() && key->cores == job.cores && key->limit == job.limit; ++key) {
    Cohort& cohort = *key->cohort;
    if (!belongs(job, estimate, cohort)) continue;
    entries_[cohort.last - first_ticket_].follower = ticket;
    entries_.push_back({&job, &cohort, ticket});
    cohort.last = ticket;
    cohort.estimate = estimate;
    ++cohort.size;
    return cohort;
  }
  if (spare_cohorts_.empty()) spare_cohorts_.push_back(&cohorts_.emplace_back());
  Cohort& cohort = *spare_cohorts_.back();
  spare_cohorts_.pop_back();
  cohort = {.oldest = &job, .first = ticket, .last = ticket, .estimate = estimate, .homes = cluster.homes(job)};
  entries_.push_back({&job, &cohort, ticket});
  index_.insert(key, {job.cores, job.limit, &cohort});
  if (by_user_ && job.user) {
    if (*job.user >= of_user_.size()) of_user_.resize(*job.user + 1);
    of_user_[*job.user].push_back(&cohort);
  }
  return cohort;
}

bool WaitingQueue::pop(Cohort& cohort) {
  const bool has_more = --cohort.size > 0;
  entries_[cohort.first - first_ticket_].cohort = nullptr;
  if (has_more) {
    cohort.first = follower(cohort.first);
    cohort.oldest = &job(cohort.first);
  } else {
    index_.erase(std::ranges::find(first_like(*cohort.oldest), index_.end(), &cohort, &Key::cohort));
    if (by_user_ && cohort.oldest->user) std::erase(of_user_[*cohort.oldest->user], &cohort);
    spare_cohorts_.push_back(&cohort);
  }
  for (; !entries_.empty() && entries_.front().cohort == nullptr; ++first_ticket_) entries_.pop_front();
  return has_more;
}

}  // namespace egret
