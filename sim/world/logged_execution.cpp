#include <algorithm>

#include "models/replay/runner.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

const Parameter<bool> kKillLate(
    {.name = "execution.kill_late",
     .help = "Kill a job at its limit even if only the network or background load made it late.",
     .fallback = false,
     .used_by = "on a log whose jobs communicate, or meet background load"});

/// Less than this is the rounding of SimGrid's clock.
constexpr Seconds kLeastAddedTime = 1e-6;

/// A job first computes, and then communicates.
class LoggedExecution final : public Execution {
 public:
  LoggedExecution(World& world, Communicator communicate)
      : world_(world),
        cluster_(world.cluster),
        communicate_(std::move(communicate)),
        kills_late_(world.settings.get(kKillLate)),
        origin_(world.now()),
        added_times_(world.column("added_time")) {}

  std::optional<Script> script_for(const RunningJob& job) override {
    const JobRequest& truth = world_.as_run(job.request->id);
    const Allocation place{job.grant, shares_of(job, cluster_)};
    const Seconds time = cluster_.duration(logged_time(truth.id) * world_.time_factor(truth), job.slowest_class);
    const auto [computing, messages] =
        communicate_ && place.nodes.size() > 1 ? communicate_(truth, place, time) : Exchange{time};
    const Seconds scale = cluster_.duration(1, job.slowest_class);
    std::vector<Step> steps{{computing / scale, computing, under_load(truth.id, place.nodes, job.slowest_class)}};
    if (!is_flexible(truth)) added_times_[truth.id] = 0;
    if (!messages && (!steps[0].slowed || steps[0].slowed(time) == time)) return std::nullopt;

    if (messages) steps.push_back({.work = (time - computing) / scale, .activities = {messages}});
    Script script = Script::of(std::move(steps));
    script.is_killed_at_limit = kills_late_;
    const Workload& workload = world_.workload();
    if (workload.jobs[truth.id].run_time > logged_time(truth.id) + workload.grace) script.end = JobState::kKilled;
    return script;
  }

  void on_script_end(const RunningJob& job, const ScriptUse& use) override {
    const JobId id = job.request->id;
    if (is_flexible(*job.request)) {  // Each size has a time of its own, so its attempts are taken one by one.
      const Seconds added =
          world_.now() - job.start - use.progress.overhead - cluster_.duration(use.progress.work, job.slowest_class);
      added_times_[id] += added < kLeastAddedTime ? 0 : added;
      return;
    }
    const Seconds added = world_.now() - job.start + world_.outcome().history(id).saved_time -
                          cluster_.duration(world_.with_checkpoints(logged_time(id)), job.slowest_class);
    added_times_[id] = added < kLeastAddedTime ? 0 : added;
  }

  void report(Outcome& outcome) override {
    double added = 0;
    double added_work = 0;
    double work = 0;
    std::int64_t measured = 0;
    std::int64_t late = 0;
    for (const Job& job : world_.workload().jobs) {
      const JobRequest& request = job.request;
      const JobRecord& record = outcome.records[request.id];
      if (!record.ran() || !world_.workload().is_measured(request)) continue;
      ++measured;
      added += added_times_[request.id];
      added_work += added_times_[request.id] * request.cores;
      work += (record.run_time + outcome.history(request.id).saved_time - added_times_[request.id]) * request.cores;
      late += added_times_[request.id] > 0 &&
                      record.run_time > cluster_.duration(outcome.as_run(request).limit, record.slowest_class)
                  ? 1
                  : 0;
    }
    outcome.metrics["execution.mean_added_time"] = added / std::max<double>(1, measured);
    outcome.metrics["execution.added_share"] = work > 0 ? added_work / work : 0;
    outcome.metrics["execution.past_limit"] = late;
  }

 private:
  bool is_flexible(const JobRequest& job) const { return world_.sizes_of(job) != nullptr; }

  /// At the reference speed, and no longer than its limit.
  Seconds logged_time(JobId job) const { return world_.outcome().times(world_.workload().jobs[job]).alone; }

  /// A job advances at the pace of its slowest node. Empty if none of them has background load.
  std::function<Seconds(Seconds)> under_load(JobId job, std::span<const NodeShare> shares, ClassId slowest) const {
    std::vector<LoadedSpeed> speeds;
    for (const NodeShare& share : shares) {
      const BackgroundLoad* const load = world_.platform.background_load(share.node);
      if (load == nullptr) continue;
      const LoadedSpeed own{
          load, cluster_.classes()[cluster_.class_of_node(share.node)].speed / cluster_.classes()[slowest].speed};
      if (std::ranges::find(speeds, own) == speeds.end()) speeds.push_back(own);
    }
    if (speeds.empty()) return {};
    return [this, job, speeds = std::move(speeds)](Seconds time) {
      if (const auto slowed = time_under_load(speeds, world_.now() - origin_, time)) return *slowed;
      throw InputError("job {} would not end under its nodes' background load; leave it more of their speed",
                       quote(world_.workload().job_names[job]));
    };
  }

  World& world_;
  const Cluster& cluster_;
  Communicator communicate_;
  bool kills_late_;
  Seconds origin_;
  std::span<double> added_times_;  ///< By job.
};

}  // namespace

void add_logged_execution(World& world, Communicator communicate) {
  if (communicate || world.platform.has_background_load())
    world.add_execution(std::make_unique<LoggedExecution>(world, std::move(communicate)));
}

}  // namespace egret
