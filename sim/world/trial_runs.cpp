#include <algorithm>

#include "models/policies/policy_context.hpp"
#include "sim/text/cells.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

const Parameter<std::string> kExemptUsers({.name = "policy.no_trials_for_users",
                                           .help = "The users whose jobs get no trial, separated by commas.",
                                           .used_by = "with policy.trials"});

const Parameter<std::string> kExemptQueues(
    {.name = "policy.no_trials_for_queues",
     .help = "The queues or partitions whose jobs get no trial, separated by commas.",
     .used_by = "with policy.trials"});

void exempt(Workload& workload, const Settings& settings, const Parameter<std::string>& list, const NameTable& names,
            std::optional<NameId> JobRequest::* field) {
  const auto text = settings.find(list);
  if (!text) return;
  std::vector<bool> is_exempt(names.size());
  for (const std::string& name : nonempty_cells(*text, ',')) {
    if (const auto id = names.find(name)) {
      is_exempt[*id] = true;
    } else {
      workload.notices.push_back(fmt::format("{}: no job has {}", list.name(), quote(name)));
    }
  }
  for (Job& job : workload.jobs) {
    if (const auto id = job.request.*field; id && is_exempt[*id]) job.request.takes_trials = false;
  }
}

class TrialWaste final : public Extension {
 public:
  bool amends_jobs() const override { return false; }

  void report(Outcome& outcome) override {
    double all = 0;
    outcome.for_each_attempt([&](const HeldTime& attempt) { all += attempt.cores * attempt.run_time; });
    double wasted = 0;
    std::int64_t stopped = 0;
    for (const EarlierAttempt& lost : outcome.earlier_attempts) {
      if (lost.cause == Interruption::kFailure || lost.cause == Interruption::kSuspension ||
          lost.cause == Interruption::kSave)
        continue;
      wasted += lost.cores * (lost.run_time - lost.kept);
      stopped += lost.cause == Interruption::kStop ? 1 : 0;
    }
    outcome.metrics["trials.stopped"] = stopped;
    outcome.metrics["trials.wasted_share"] = all > 0 ? wasted / all : 0;
  }
};

}  // namespace

void add_trials(World& world) {
  const Settings& settings = world.settings;
  // A policy that makes no trials has left the parameter unread.
  if (settings.peek(kTrials.name()) != ParameterValue(true) ||
      std::ranges::count(settings.unread(), kTrials.name()) > 0)
    return;
  Workload& workload = world.workload();
  exempt(workload, settings, kExemptUsers, workload.users, &JobRequest::user);
  exempt(workload, settings, kExemptQueues, workload.queues, &JobRequest::queue);
  world.add(std::make_unique<TrialWaste>());
}

}  // namespace egret
