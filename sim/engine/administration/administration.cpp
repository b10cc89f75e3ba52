#include "sim/engine/administration/administration.hpp"

#include <algorithm>
#include <deque>

#include "models/core/error.hpp"
#include "sim/engine/administration/event_log.hpp"
#include "sim/engine/administration/rules.hpp"

namespace egret {
namespace {

const Parameter<std::string> kAdministrationRules({.name = "administration.rules",
                                                   .help = "JSON file of queue limits and per-user limits.",
                                                   .is_file = true});
const Parameter<bool> kAdministrationEvents(
    {.name = "administration.events",
     .help = "Write each user's notifications to events.csv. Unset: only when there are rules."});

NameId find_or_add_name(NameTable& names, std::string_view name) {
  for (NameId id = 0; id < names.size(); ++id) {
    if (names[id] == name) return id;
  }
  return names.add(name);
}

/// Refuses the jobs that the rules never allow, and holds those that they do not allow yet.
class Administration final : public Extension {
 public:
  Administration(Scheduler& scheduler, Rules rules, EventLog* log)
      : scheduler_(scheduler),
        cluster_(scheduler.platform().cluster()),
        rules_(std::move(rules)),
        log_(log),
        active_cores_(scheduler.workload().jobs.size()) {
    Workload& workload = scheduler.workload();
    for (const QueueRule& queue : rules_.queues) queue_ids_.push_back(find_or_add_name(workload.queues, queue.name));
    for (NameId user = 0; user < workload.users.size(); ++user) {
      const auto own = rules_.users.find(workload.users[user]);
      accounts_.push_back({own == rules_.users.end() ? &rules_.every_user : &own->second});
    }
  }

  bool admit(JobRequest& job) override {
    if (!cluster_.can_ever_run(job)) return true;  // The scheduler rejects it, with a better reason.
    if (const auto reason = examine(job)) {
      ++refused_;
      scheduler_.reject(job.id, *reason);
      return false;
    }
    if (!job.user) return true;
    Account& account = accounts_[*job.user];
    if (account.held.empty() && try_charge(account, job)) return true;
    ++held_;
    account.held.emplace_back(job.id, scheduler_.now());
    if (log_ != nullptr) log_->add(job, "held", "until earlier jobs of this user have ended");
    return false;
  }

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) override {
    using enum JobEvent;
    if (event == kAccepted || event == kStarted || event == kRequeued || active_cores_[job.id] == 0) return;
    Account& account = accounts_[*job.user];
    --account.jobs;
    account.cores -= std::exchange(active_cores_[job.id], 0);
    while (!account.held.empty() &&
           try_charge(account, scheduler_.workload().jobs[account.held.front().first].request)) {
      const auto [released, since] = account.held.front();
      account.held.pop_front();
      time_held_ += scheduler_.now() - since;
      scheduler_.enqueue(released, *this);
    }
  }

  void report(Outcome& outcome) override {
    outcome.metrics["administration.refused"] = refused_;
    outcome.metrics["administration.held"] = held_;
    outcome.metrics["administration.mean_time_held"] = time_held_ / std::max<double>(1, held_);
    if (rerouted_ > 0) {
      outcome.notices.push_back(fmt::format(
          "{} jobs name a queue that the rules do not have; each went to the first queue that takes it", rerouted_));
    }
    for (const auto& [name, rule] : rules_.users) {
      if (std::ranges::find(accounts_, &rule, &Account::rule) != accounts_.end()) continue;
      outcome.notices.push_back(fmt::format("the rules name user {}, who is not in the workload", quote(name)));
    }
  }

 private:
  struct Account {
    const UserRule* rule;
    int jobs = 0;
    std::int64_t cores = 0;
    std::deque<std::pair<JobId, Seconds>> held{};  ///< And since when.
  };

  /// Gives the job its queue and its node classes, or returns why it is refused.
  std::optional<std::string> examine(JobRequest& job) {
    const UserRule& user = job.user ? *accounts_[*job.user].rule : rules_.every_user;
    if (const auto objection = user.limits.objection(job, cluster_)) return "user's limit: " + *objection;
    if (user.max_active_jobs == 0) return "user's limit: may have no active job";
    if (job.cores > user.max_active_cores.value_or(job.cores)) {
      return fmt::format("user's limit: asks for more than {} active cores", *user.max_active_cores);
    }
    job.allowed_classes &= user.limits.classes;
    return rules_.queues.empty() ? std::nullopt : assign_queue(job);
  }

  std::optional<std::string> assign_queue(JobRequest& job) {
    const auto named = std::ranges::find(queue_ids_, job.queue.value_or(~NameId{0}));
    auto queue = rules_.queues.begin() + (named - queue_ids_.begin());
    if (named == queue_ids_.end()) {
      rerouted_ += job.queue ? 1 : 0;
      queue = std::ranges::find_if(rules_.queues,
                                   [&](const QueueRule& rule) { return !rule.limits.objection(job, cluster_); });
      if (queue == rules_.queues.end()) return "no queue takes a job of this size and time";
    } else if (const auto objection = queue->limits.objection(job, cluster_)) {
      return fmt::format("limit of queue {}: {}", quote(queue->name), *objection);
    }
    job.queue = queue_ids_[queue - rules_.queues.begin()];
    job.allowed_classes &= queue->limits.classes;
    return std::nullopt;
  }

  bool try_charge(Account& account, const JobRequest& job) {
    const UserRule& rule = *account.rule;
    if (rule.max_active_jobs && account.jobs >= *rule.max_active_jobs) return false;
    if (rule.max_active_cores && account.cores + job.cores > *rule.max_active_cores) return false;
    ++account.jobs;
    account.cores += active_cores_[job.id] = job.cores;
    return true;
  }

  Scheduler& scheduler_;
  const Cluster& cluster_;
  Rules rules_;
  EventLog* log_;
  std::vector<NameId> queue_ids_;  ///< Of the rules' queues, in the workload's table.
  std::vector<Account> accounts_;  ///< By user.
  std::vector<int> active_cores_;  ///< By job: what its user is charged for it now.
  std::int64_t refused_ = 0;
  std::int64_t held_ = 0;
  std::int64_t rerouted_ = 0;
  Seconds time_held_ = 0;
};

}  // namespace

void attach_administration(Scheduler& scheduler) {
  const Settings& settings = scheduler.spec().settings;
  const auto file = settings.find(kAdministrationRules);
  EventLog* log = nullptr;
  if (settings.find(kAdministrationEvents).value_or(file.has_value())) {
    auto owned = std::make_unique<EventLog>(scheduler);
    log = owned.get();
    scheduler.add(std::move(owned));
  }
  if (!file) return;
  scheduler.add(std::make_unique<Administration>(scheduler, read_rules(*file, scheduler.platform().cluster()), log));
}

}  // namespace egret
