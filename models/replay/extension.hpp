#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "models/planner/policy.hpp"
#include "models/replay/outcome.hpp"

namespace egret {

/// A computation or a transfer whose time depends on what else goes on.
class Activity {
 public:
  virtual ~Activity() = default;

  /// Begins this share of the whole. `done` is called later, and not after stop(). False, and nothing begins, if
  /// failures leave its messages no path.
  virtual bool start(double share, std::function<void()> done) = 0;
  /// Ends it, done or not. Returns the part of that share which is left.
  virtual double stop() = 0;
  /// Whether a failure or a repair has changed the path of a message since it was started.
  virtual bool has_new_route() { return false; }

  double watts = 0;   ///< What its nodes draw above idle while it advances,
  double joules = 0;  ///< and for the whole of it on top of that.
};

/// A wait, or activities that go on side by side.
struct Step {
  Seconds work = 0;  ///< Its part of the script's.
  Seconds delay = 0;
  /// How long a delay takes if it begins now. Empty: as long as it says.
  std::function<Seconds(Seconds)> slowed{};
  std::vector<std::shared_ptr<Activity>> activities{};
  bool fetches_inputs = false;  ///< It is no work, and each attempt does it again.
};

/// What an attempt does on its cores, for a job that does not simply take its logged time.
struct Script {
  /// Seconds at the reference speed, on a machine where nothing else goes on. Checkpoints fall by this.
  Seconds work = 0;
  /// Gives the next step, or nothing after the last.
  std::function<std::optional<Step>()> next{};
  bool is_killed_at_limit = true;  ///< Otherwise its limit is only an estimate.
  bool counts_joules = false;      ///< Its activities tell what it draws. Otherwise all of its cores are busy.
  JobState end = JobState::kCompleted;

  static Script of(std::vector<Step> steps);
};

/// After kResized comes kStarted, at once.
enum class JobEvent {
  kAccepted,
  kRefused,
  kStarted,
  kEnded,
  kKilled,
  kRequeued,
  kFailed,
  kSuspended,
  kSaved,
  kResized
};

/// Whether the job will go on with all of its work.
inline bool is_pause(JobEvent event) { return event >= JobEvent::kSuspended; }

/// Whether the job is done with it.
inline bool is_last_event(JobEvent event) {
  return event == JobEvent::kRefused || event == JobEvent::kEnded || event == JobEvent::kKilled ||
         event == JobEvent::kFailed;
}

/// A part of the simulated world that follows the replay and adds to its results.
class Extension {
 public:
  virtual ~Extension() = default;

  /// Sees each job when it is submitted, and may complete its request, which is fixed from then on. By returning false
  /// it takes the job over, and must call Replay::enqueue() or Replay::reject() for it, now or later.
  virtual bool admit(JobRequest& /*job*/) { return true; }
  /// Does only that completing, for a part of a job that is yet to be admitted as one. Returns why it is refused.
  virtual std::optional<std::string> complete(JobRequest& /*part*/) { return {}; }
  /// Whether it would have admitted a flexible job in this other size.
  virtual bool allows(const JobRequest& /*job*/) { return true; }
  /// `reason` is set for kRefused, kRequeued and kFailed.
  virtual void on_job_event(JobEvent /*event*/, const JobRequest& /*job*/, std::string_view /*reason*/) {}
  /// Called before the jobs on a failing node are stopped, and after a repaired node is back in the machine.
  virtual void on_node_change(NodeId /*node*/, bool /*up*/) {}
  /// A link or a node has failed or come back, or the central scheduler has moved to another node.
  virtual void on_network_change() {}
  /// The policy is about to start the job, which it sees so.
  virtual void on_decision(const JobRequest& /*job*/) {}
  /// Comes last in each step.
  virtual void on_settled() {}
  /// If it keeps the job from running now.
  virtual std::optional<WaitReason> why_waiting(const JobRequest& /*job*/) const { return {}; }
  /// Called once, after the last job.
  virtual void report(Outcome& /*outcome*/) {}
  /// False if report() adds only metrics and files, so that the jobs that are done can be written while the run goes
  /// on.
  virtual bool amends_jobs() const { return true; }
};

/// Finds the cores for a job that a policy has started. Without one, the replay takes them at once.
class Placement : public Extension {
 public:
  /// The same grant on named nodes, to start there now. Nothing: acquire() follows.
  virtual std::optional<Allocation> choose_at_once(const JobRequest& /*job*/, const Allocation& /*granted*/) {
    return {};
  }
  /// Whether a job may start on nodes that it has not found.
  virtual bool can_be_passed() const { return true; }

  /// Looks for cores as in `job.grant`, then calls Replay::placed() from a callback of the clock.
  virtual void acquire(const RunningJob& job) = 0;
  /// The job has left `job.cores`, whether it ended or one of its nodes failed.
  virtual void release(const RunningJob& job) = 0;
};

/// Stands between a job's getting its cores and its beginning. Without one, it begins at once.
class Launcher : public Extension {
 public:
  /// The policy has started the job, and its cores are still to be found.
  virtual void on_promise(const RunningJob& job) = 0;
  /// The job is about to take `job.cores`. Returns the time at which it can begin. For kNever, a call of
  /// Replay::launch_at() or Replay::turn_away() must follow.
  virtual Seconds prepare(const RunningJob& job) = 0;
  virtual void on_launch(const RunningJob& job) = 0;
  /// The job has left its cores, whether it began or not.
  virtual void release(const RunningJob& job) = 0;
  /// A running job borrows these cores in place of those. Returns the time at which they can work.
  virtual Seconds lend(std::span<const CoreRange> cores, std::span<const CoreRange> before) = 0;
};

struct ScriptUse;

/// Says what jobs do on their cores. Without one, a job holds them for its logged time, scaled by their speed.
class Execution : public Extension {
 public:
  /// For the attempt that begins now. Nothing: the job takes its logged time.
  virtual std::optional<Script> script_for(const RunningJob& job) = 0;
  /// That attempt is over.
  virtual void on_script_end(const RunningJob& /*job*/, const ScriptUse& /*use*/) {}
};

}  // namespace egret
