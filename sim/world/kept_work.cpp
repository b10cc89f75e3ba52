// What lets a job go on with its work: checkpoints, saves and changes of size.

#include "sim/world/world.hpp"

namespace egret {
namespace {

const Parameter<double> kCheckpointInterval({.name = "checkpoint.interval",
                                             .help = "The work between two checkpoints of a job. Unset: it takes none.",
                                             .unit = "s",
                                             .min = 1e-3,
                                             .max = 1e12});
const Parameter<double> kCheckpointCost({.name = "checkpoint.cost",
                                         .help = "How long a job takes to write one, or to be saved.",
                                         .unit = "s",
                                         .fallback = 0,
                                         .max = 1e6,
                                         .used_by = "with checkpoint.interval, or a policy that saves jobs"});
const Parameter<double> kCheckpointRestart({.name = "checkpoint.restart",
                                            .help = "How long it takes to go on from one.",
                                            .unit = "s",
                                            .fallback = 0,
                                            .max = 1e6,
                                            .used_by = "with checkpoint.interval, or a policy that saves jobs"});
const Parameter<double> kResizeCost({.name = "execution.resize_cost",
                                     .help = "How long a malleable job does no work after each change of its cores.",
                                     .unit = "s",
                                     .fallback = 0,
                                     .max = 1e6,
                                     .used_by = "with workload.malleable"});

/// The metric `name` counts the attempts that ended so.
class InterruptionCount final : public Extension {
 public:
  InterruptionCount(std::string name, Interruption cause) : name_(std::move(name)), cause_(cause) {}

  bool amends_jobs() const override { return false; }
  void report(Outcome& outcome) override {
    outcome.metrics[name_] = std::ranges::count(outcome.earlier_attempts, cause_, &EarlierAttempt::cause);
  }

 private:
  std::string name_;
  Interruption cause_;
};

/// A row of jobs.csv is that of the last attempt, so these columns say what the job was.
class LoggedSizes final : public Extension {
 public:
  explicit LoggedSizes(World& world)
      : world_(world), cores_(world.column("logged_cores")), times_(world.column("logged_time")) {}

  bool amends_jobs() const override { return false; }

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) override {
    if (is_last_event(event)) note(world_.workload().jobs[job.id], world_.outcome());
  }

  /// The parts of heterogeneous jobs get their records only now.
  void report(Outcome& outcome) override {
    if (world_.workload().joint_jobs.empty()) return;
    for (const Job& job : world_.workload().jobs) note(job, outcome);
  }

 private:
  void note(const Job& job, const Outcome& outcome) {
    cores_[job.request.id] = job.request.cores;
    times_[job.request.id] = outcome.times(job).alone;
  }

  World& world_;
  std::span<double> cores_;
  std::span<double> times_;
};

bool has_any(World& world, Flexibility flexibility) {
  return std::ranges::count(world.workload().flexibility, flexibility) > 0;
}

}  // namespace

std::string resize_rule(World& world) {
  if (!has_any(world, Flexibility::kMalleable)) return "none";
  const auto given = world.settings.peek(kResizeRule.name());
  if (!given) return world.traits.classifies_sizes ? "classifier" : "equal";
  // Only a policy that has a classifier reads that.
  return to_text(*given) == "classifier" ? "classifier" : *world.settings.find(kResizeRule);
}

void add_kept_work(World& world) {
  const Settings& settings = world.settings;
  const auto interval = settings.find(kCheckpointInterval);
  const bool saves = world.traits.saves_jobs || settings.peek(kPreempt.name()) == ParameterValue(true);
  const bool suspends = world.site != nullptr && world.site->scheduler.preemption.can_suspend();
  const bool is_flexible = !world.workload().flexibility.empty();
  if (!interval && !saves && !suspends && !is_flexible) return;
  if (world.traits.saves_jobs && settings.peek(kPreempt.name()) == ParameterValue(true)) settings.get(kPreempt);

  Course& rules = world.checkpoint_rules;
  if (interval || saves)
    rules = {interval.value_or(kNever), settings.get(kCheckpointCost), settings.get(kCheckpointRestart)};
  if (rules.restart > rules.interval + rules.cost)
    throw InputError(
        "checkpoint.restart takes longer than the work that a checkpoint saves; raise checkpoint.interval");
  const bool is_malleable = has_any(world, Flexibility::kMalleable);
  world.set_checkpoints(rules, is_malleable ? settings.get(kResizeCost) : 0);
  if (is_flexible) world.allow_sizes(resize_rule(world) == "equal");
  if (is_flexible || saves) world.emplace<LoggedSizes>();
  if (saves) world.add(std::make_unique<InterruptionCount>("saves.count", Interruption::kSave));
  if (is_malleable) world.add(std::make_unique<InterruptionCount>("resizes.count", Interruption::kResize));
}

}  // namespace egret
