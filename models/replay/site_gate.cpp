#include "models/replay/site_gate.hpp"

#include <algorithm>
#include <set>

namespace egret {
namespace {

NameId find_or_add_name(NameTable& names, std::string_view name) {
  for (NameId id = 0; id < names.size(); ++id) {
    if (names[id] == name) return id;
  }
  return names.add(name);
}

Calendar calendar_of(const Site& site, const Workload& workload, Seconds now) {
  std::vector<Calendar::Entry> entries;
  for (int id = 0; id < std::ssize(site.reservations); ++id) {
    const Seconds from = workload.from_log_clock(site.reservations[id].from);
    const Seconds until = workload.from_log_clock(site.reservations[id].until);
    if (until <= now) continue;
    for (const auto& [first, end] : site.reservations[id].nodes) entries.push_back({id, first, end, from, until});
  }
  return Calendar(std::move(entries));
}

}  // namespace

SiteGate::SiteGate(Replay& replay, Site site, HoldListener listener)
    : replay_(replay), cluster_(replay.machine().cluster()), site_(std::move(site)), listener_(std::move(listener)) {
  Workload& workload = replay.workload();
  for (const QueueRule& queue : site_.queues) queue_ids_.push_back(find_or_add_name(workload.queues, queue.name));
  for (NameId user = 0; user < workload.users.size(); ++user) {
    const auto own = site_.users.find(workload.users[user]);
    users_.push_back({own == site_.users.end() ? &site_.every_user : &own->second, "user"});
  }
  replay.set_calendar(calendar_of(site_, workload, replay.now()));
}

SiteGate::Passage SiteGate::passage_of(const JobRequest& job) {
  const auto quota_of = [](Quotas& quotas, const Site::RulesByName& rules, const std::string& name,
                           std::string_view owner) -> Quota* {
    const auto rule = rules.find(name);
    return rule == rules.end() ? nullptr : &quotas.try_emplace(rule->first, Quota{&rule->second, owner}).first->second;
  };
  Passage passage{.quotas = {job.user ? &users_[*job.user] : nullptr}, .cores = job.cores, .gpus = job.gpus()};
  if (job.shape == nullptr) return passage;
  passage.quotas[1] = quota_of(accounts_, site_.accounts, job.shape->account, "account");
  passage.quotas[2] = quota_of(qos_, site_.qos, job.shape->qos, "QOS");
  return passage;
}

bool SiteGate::admit(JobRequest& job) {
  if (!cluster_.can_ever_run(job)) return true;  // The replay rejects it, with a better reason.
  const Passage passage = passage_of(job);
  if (const auto reason = examine(job, passage)) {
    ++refused_;
    replay_.reject(job.id, *reason);
    return false;
  }
  grant_reservations(job);
  return go_on(job.id, passages_[job.id] = passage);
}

/// Gives the job its queue and its node classes, or returns why it is refused.
std::optional<std::string> SiteGate::examine(JobRequest& job, const Passage& passage) {
  const Quota nobody{&site_.every_user, "user"};
  for (const Quota* quota :
       std::array<const Quota*, 3>{job.user ? passage.quotas[0] : &nobody, passage.quotas[1], passage.quotas[2]}) {
    if (quota == nullptr) continue;
    if (const auto reason = quota->rule->objection(job, cluster_))
      return fmt::format("{}'s limit: {}", quota->owner, *reason);
    quota->rule->limits.confine(job, replay_.workload().shapes);
  }
  return site_.queues.empty() ? std::nullopt : assign_queue(job);
}

std::optional<std::string> SiteGate::assign_queue(JobRequest& job) {
  const auto named = std::ranges::find(queue_ids_, job.queue.value_or(~NameId{0}));
  auto queue = site_.queues.begin() + (named - queue_ids_.begin());
  if (named == queue_ids_.end()) {
    rerouted_ += job.queue ? 1 : 0;
    queue = std::ranges::find_if(site_.queues,
                                 [&](const QueueRule& rule) { return !rule.limits.objection(job, cluster_); });
    if (queue == site_.queues.end()) return "no queue takes a job of this size and time";
  } else if (const auto objection = queue->limits.objection(job, cluster_)) {
    return fmt::format("limit of queue {}: {}", quote(queue->name), *objection);
  }
  ShapeTable& shapes = replay_.workload().shapes;
  job.queue = queue_ids_[queue - site_.queues.begin()];
  queue->limits.confine(job, shapes);
  if (job.shape != nullptr && job.shape->partition != queue->name) {
    JobShape shape = *job.shape;
    shape.partition = queue->name;
    job.shape = shapes.add(shape);
  }
  return std::nullopt;
}

void SiteGate::grant_reservations(JobRequest& job) {
  std::vector<int> own;
  for (int id = 0; id < std::ssize(site_.reservations); ++id) {
    const AdvanceReservation& reservation = site_.reservations[id];
    if ((job.user && std::ranges::count(reservation.users, replay_.workload().users[*job.user]) > 0) ||
        (job.shape != nullptr && std::ranges::count(reservation.accounts, job.shape->account) > 0)) {
      own.push_back(id);
    }
  }
  if (own.empty()) return;
  JobShape shape = job.shape != nullptr ? *job.shape : JobShape();
  shape.reservations = std::move(own);
  job.shape = replay_.workload().shapes.add(shape);
}

bool SiteGate::try_charge(Quota& quota, Passage& passage) {
  const UserRule& rule = *quota.rule;
  if (rule.max_active_jobs && quota.jobs >= *rule.max_active_jobs) return false;
  if (rule.max_active_cores && quota.cores + passage.cores > *rule.max_active_cores) return false;
  if (rule.max_active_gpus && quota.gpus + passage.gpus > *rule.max_active_gpus) return false;
  ++quota.jobs;
  quota.cores += passage.cores;
  quota.gpus += passage.gpus;
  ++passage.passed;
  return true;
}

bool SiteGate::go_on(JobId job, Passage& passage) {
  while (passage.passed < passage.quotas.size()) {
    Quota* const quota = passage.quotas[passage.passed];
    if (quota == nullptr) {
      ++passage.passed;
    } else if (!quota->held.empty() || !try_charge(*quota, passage)) {
      quota->held.push_back(job);
      if (!passage.held_since) ++held_;
      passage.held_since = passage.held_since.value_or(replay_.now());
      if (listener_)
        listener_(replay_.as_run(job), fmt::format("until earlier jobs of this {} have ended", quota->owner));
      return false;
    }
  }
  time_held_ += replay_.now() - passage.held_since.value_or(replay_.now());
  return true;
}

void SiteGate::on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) {
  if (event == JobEvent::kAccepted || event == JobEvent::kStarted || event == JobEvent::kRequeued) return;
  const auto left = passages_.extract(job.id);
  if (left.empty()) return;
  // The last quota first, since the jobs held there have waited longest.
  for (auto quota = left.mapped().quotas.rbegin(); quota != left.mapped().quotas.rend(); ++quota) {
    if (*quota == nullptr) continue;
    --(*quota)->jobs;
    (*quota)->cores -= left.mapped().cores;
    (*quota)->gpus -= left.mapped().gpus;
    std::deque<JobId>& held = (*quota)->held;
    while (!held.empty() && try_charge(**quota, passages_.at(held.front()))) {
      const JobId next = held.front();
      held.pop_front();
      if (go_on(next, passages_.at(next))) replay_.enqueue(next, *this);
    }
  }
}

void SiteGate::report(Outcome& outcome) {
  outcome.metrics["administration.refused"] = refused_;
  outcome.metrics["administration.held"] = held_;
  outcome.metrics["administration.mean_time_held"] = time_held_ / std::max<double>(1, held_);
  if (rerouted_ > 0) {
    outcome.notices.push_back(fmt::format(
        "{} jobs name a queue that the rules do not have; each went to the first queue that takes it", rerouted_));
  }
  report_unused(outcome);
  const Seconds origin = replay_.workload().origin;
  for (const auto& [id, first, end, from, until] : replay_.machine().calendar().entries()) {
    outcome.files.try_emplace("reservations.csv", "reservation,first_node,last_node,from,until\n").first->second +=
        fmt::format("{},{},{},{},{}\n", id, first, end - 1, origin + from, origin + until);
  }
}

void SiteGate::report_unused(Outcome& outcome) const {
  const auto say = [&](std::string_view kind, const std::string& name) {
    outcome.notices.push_back(
        fmt::format("the rules name the {} {}, which no job of the workload has", kind, quote(name)));
  };
  const Workload& workload = replay_.workload();
  for (const auto& [name, rule] : site_.users) {
    if (std::ranges::find(users_, &rule, &Quota::rule) == users_.end()) say("user", name);
  }
  for (const auto& [name, rule] : site_.accounts) {
    if (!accounts_.contains(name)) say("account", name);
  }
  for (const auto& [name, rule] : site_.qos) {
    if (!qos_.contains(name)) say("QOS", name);
  }
  std::set<std::string_view> users;
  std::set<std::string_view> accounts;
  for (NameId user = 0; user < workload.users.size(); ++user) users.insert(workload.users[user]);
  for (const Job& job : workload.jobs) {
    if (job.request.shape != nullptr) accounts.insert(job.request.shape->account);
  }
  const auto say_absent = [&](std::string_view kind, const std::vector<std::string>& names, const auto& present) {
    for (const std::string& name : names) {
      if (!present.contains(name)) say(kind, name);
    }
  };
  const Seconds first = workload.origin + workload.jobs.front().request.submit;
  for (const AdvanceReservation& reservation : site_.reservations) {
    say_absent("user", reservation.users, users);
    say_absent("account", reservation.accounts, accounts);
    if (reservation.until > first && reservation.from < workload.origin + replay_.now()) continue;
    outcome.notices.push_back(
        fmt::format("the reservation {} lies outside the run, which lasts from {} to {} s on the log's clock",
                    quote(reservation.name), first, workload.origin + replay_.now()));
  }
}

}  // namespace egret
