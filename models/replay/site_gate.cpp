#include "models/replay/site_gate.hpp"

#include <algorithm>

namespace egret {
namespace {

bool names_reservation(const JobRequest& job) { return !job.shape_or_plain().reservation.empty(); }

/// Whether the rules come from a list of all that exist, and it lacks this one.
template <class Rule>
bool is_missing_from_export(const Site::ByName<Rule>& rules, const std::string& name) {
  const auto is_exported = [](const auto& entry) { return entry.second.is_exported; };
  return !name.empty() && !rules.contains(name) && std::ranges::any_of(rules, is_exported);
}

}  // namespace

/// Advance reservations: the machine's calendar, and which job may use which.
class SiteGate::Bookings {
 public:
  Bookings(Replay& replay, const Site& site)
      : replay_(replay),
        site_(site),
        jobs_name_reservations_(std::ranges::any_of(replay.workload().jobs, names_reservation, &Job::request)) {
    std::vector<Calendar::Entry> entries;
    for (int id = 0; id < std::ssize(site.reservations); ++id) {
      const Seconds from = replay.workload().from_log_clock(site.reservations[id].from);
      const Seconds until = replay.workload().from_log_clock(site.reservations[id].until);
      if (until <= replay.now()) continue;
      for (const auto& [first, end] : site.reservations[id].nodes) entries.push_back({id, first, end, from, until});
    }
    Calendar calendar(std::move(entries));
    for (int id = 0; id < std::ssize(site.reservations); ++id) {
      if (is_on_request(id)) calendar.fence_in(id, replay.machine().cluster().node_count(), replay.now());
    }
    for (const Calendar::Entry& entry : calendar.entries()) {
      if (entry.is_fence || entry.from <= replay.now()) continue;
      // Twice, so that it comes after the other timers of that instant, at which jobs may end.
      replay.clock().at(entry.from, [this, entry] { replay_.clock().at(entry.from, [this, entry] { clear(entry); }); });
    }
    replay.set_calendar(std::move(calendar));
  }

  /// Fills in JobShape::reservations.
  void grant(JobRequest& job) {
    std::vector<int> own;
    bool names_unknown = names_reservation(job);
    for (int id = 0; id < std::ssize(site_.reservations); ++id) {
      const AdvanceReservation& reservation = site_.reservations[id];
      const bool is_named = names_reservation(job) && job.shape->reservation == reservation.name;
      const bool is_owner = (job.user && std::ranges::count(reservation.users, site_.user_of(job)) > 0) ||
                            (job.shape != nullptr && std::ranges::count(reservation.accounts, job.shape->account) > 0);
      if (is_on_request(id) ? is_named : is_owner) own.push_back(id);
      names_unknown = names_unknown && !is_named;
    }
    naming_unknown_ += names_unknown ? 1 : 0;
    if (own.empty()) return;
    reshape(job, replay_.workload().shapes, [&](JobShape& shape) { shape.reservations = std::move(own); });
  }

  void on_start(const JobRequest& job) {
    if (!names_reservation(job)) return;
    const auto has_ended = [&](int id) {
      return is_on_request(id) && replay_.workload().from_log_clock(site_.reservations[id].until) <= replay_.now();
    };
    if (std::ranges::any_of(job.shape->reservations, has_ended)) started_after_end_.insert(job.id);
  }

  void report(Outcome& outcome) const {
    if (naming_unknown_ > 0) {
      outcome.notices.push_back(fmt::format(
          "{} jobs name a reservation that the site does not have, and ran as if they named none; give it in "
          "site.reservations",
          naming_unknown_));
    }
    if (!started_after_end_.empty()) {
      outcome.notices.push_back(fmt::format("{} jobs had not started when their reservation ended, and ran outside it",
                                            started_after_end_.size()));
    }
    if (evicted_ > 0) {
      outcome.notices.push_back(
          fmt::format("{} times a job ran late, into a reservation, and was stopped and queued again", evicted_));
    }
    const Seconds origin = replay_.workload().origin;
    const Seconds first = origin + replay_.workload().jobs.front().request.submit;
    for (const AdvanceReservation& reservation : site_.reservations) {
      if (reservation.until > first && reservation.from < origin + replay_.now()) continue;
      outcome.notices.push_back(
          fmt::format("the reservation {} lies outside the run, which lasts from {} to {} s on the log's clock",
                      quote(reservation.name), first, origin + replay_.now()));
    }
    for (const Calendar::Entry& entry : replay_.machine().calendar().entries()) {
      if (entry.is_fence) continue;
      outcome.files.try_emplace("reservations.csv", "reservation,first_node,last_node,from,until,on_request\n")
          .first->second += fmt::format("{},{},{},{},{},{:d}\n", entry.id, entry.first, entry.end - 1,
                                        origin + entry.from, origin + entry.until, is_on_request(entry.id));
    }
  }

 private:
  /// A job that was slowed, or that outlives its limit, may still be there.
  void clear(const Calendar::Entry& entry) {
    const Cluster& cluster = replay_.machine().cluster();
    const CoreRange closed{cluster.node_cores(entry.first).begin, cluster.node_cores(entry.end - 1).end};
    const auto is_in_the_way = [&](const RunningJob& job) {
      return overlaps(job.cores, closed) && entry.is_closed_to(job.request->shape, entry.from, entry.until);
    };
    evicted_ += replay_.evict(is_in_the_way, "it ran late, into a reservation");
  }

  bool is_on_request(int id) const { return jobs_name_reservations_ && site_.reservations[id].on_request; }

  Replay& replay_;
  const Site& site_;
  bool jobs_name_reservations_;
  std::int64_t naming_unknown_ = 0;
  std::int64_t evicted_ = 0;
  std::set<JobId> started_after_end_;
};

SiteGate::SiteGate(Replay& replay, Site site)
    : replay_(replay),
      cluster_(replay.machine().cluster()),
      site_(std::move(site)),

      quotas_(site_),
      admission_(site_, cluster_, quotas_, replay.workload().shapes),
      bookings_(std::make_shared<Bookings>(replay, site_)) {
  site_.user_names = replay.workload().users.all();
  site_.queue_names = replay.workload().queues.all();
  for (const QueueRule& queue : site_.queues) queue_id(queue.name);
}

NameId SiteGate::queue_id(const std::string& name) {
  const auto known = std::ranges::find(site_.queue_names, name);
  if (known != site_.queue_names.end()) return static_cast<NameId>(known - site_.queue_names.begin());
  site_.queue_names.push_back(name);
  return replay_.workload().queues.add(name);
}

bool SiteGate::admit(JobRequest& job) {
  if (!cluster_.can_ever_run(job)) return true;  // The replay rejects it, with a better reason.
  const auto [refusal, queues] = examine(job);
  if (refusal) {
    ++refused_;
    replay_.reject(job.id, *refusal);
    return false;
  }
  if (!queues.empty()) assign_queues(job, queues);
  if (is_missing_from_export(site_.accounts, job.shape_or_plain().account)) ++without_account_;
  if (is_missing_from_export(site_.qos, job.shape_or_plain().qos)) ++without_qos_;
  bookings_->grant(job);
  assign_pool(job, queues);
  return true;
}

Admission::Verdict SiteGate::examine(JobRequest& job) {
  const std::string_view named = job.queue ? site_.queue_names[*job.queue] : job.shape_or_plain().partition;
  std::vector<const QueueRule*> asked = site_.queues_named(named);
  const bool names_unknown =
      !named.empty() && site_.find_queue(named) == nullptr && std::ssize(asked) <= std::ranges::count(named, ',');
  rerouted_ += names_unknown && !site_.queues.empty() ? 1 : 0;
  return admission_.examine(job, std::move(asked), names_unknown);
}

void SiteGate::assign_queues(JobRequest& job, const std::vector<const QueueRule*>& queues) {
  std::string names;
  for (const QueueRule* queue : queues) names += (names.empty() ? "" : ",") + queue->name;
  job.queue = queue_id(names);
  if (job.shape == nullptr || job.shape->partition == names) return;
  reshape(job, replay_.workload().shapes, [&](JobShape& shape) { shape.partition = names; });
}

void SiteGate::assign_pool(JobRequest& job, const std::vector<const QueueRule*>& queues) {
  const auto [entry, is_new] = pools_.try_emplace({queues, job.shape_or_plain().qos});
  if (is_new) {
    std::vector<ClassId> classes;
    for (ClassId id = 0; id < cluster_.class_count(); ++id) {
      const auto has_it = [&](const QueueRule* queue) { return queue->limits.allows(id); };
      if (queues.empty() || std::ranges::any_of(queues, has_it)) classes.push_back(id);
    }
    const std::int64_t tier = site_.tier_of(job, queues.empty() ? nullptr : queues.front());
    entry->second = queues.empty() && tier == 0 ? 0 : replay_.pools().add(std::move(classes), tier);
  }
  job.pool = entry->second;
}

void SiteGate::on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) {
  if (event == JobEvent::kStarted) bookings_->on_start(job);
}

void SiteGate::report(Outcome& outcome) {
  outcome.metrics["administration.refused"] = refused_;
  outcome.metrics["administration.held"] = holds_.jobs;
  outcome.metrics["administration.mean_time_held"] = holds_.time / std::max<double>(1, holds_.jobs);
  const auto count = [&](std::int64_t jobs, std::string_view what) {
    if (jobs > 0) outcome.notices.push_back(fmt::format("{} jobs {}", jobs, what));
  };
  count(rerouted_,
        "name a partition that the platform does not define, or a queue that the rules do not have; each went to the "
        "first that takes it");
  count(without_account_, "have an account that site.associations does not list, so no account's limits hold for them");
  count(without_qos_, "have a QOS that site.qos does not list, so it sets no limits for them");

  report_unused_rules(outcome);
  bookings_->report(outcome);
}

void SiteGate::report_unused_rules(Outcome& outcome) const {
  std::set<std::string_view> accounts;
  std::set<std::string_view> qos;
  for (const Job& job : replay_.workload().jobs) {
    if (job.request.shape == nullptr) continue;
    accounts.insert(job.request.shape->account);
    qos.insert(job.request.shape->qos);
  }
  for (const auto& [name, account] : site_.accounts) accounts.insert(account.parent);
  for (const QueueRule& queue : site_.queues) qos.insert(queue.qos);
  const std::set<std::string_view> users(site_.user_names.begin(), site_.user_names.end());

  const auto check = [&](std::string_view kind, const std::string& name, const std::set<std::string_view>& used) {
    if (used.contains(name)) return;
    outcome.notices.push_back(
        fmt::format("the rules name the {} {}, which no job of the workload has", kind, quote(name)));
  };
  for (const auto& [name, rule] : site_.users) check("user", name, users);
  for (const auto& [name, rule] : site_.accounts) {
    if (!rule.is_exported) check("account", name, accounts);
  }
  for (const auto& [name, rule] : site_.qos) {
    if (!rule.is_exported) check("QOS", name, qos);
  }
  for (const AdvanceReservation& reservation : site_.reservations) {
    if (reservation.on_request) continue;
    for (const std::string& name : reservation.users) check("user", name, users);
    for (const std::string& name : reservation.accounts) check("account", name, accounts);
  }
}

}  // namespace egret
