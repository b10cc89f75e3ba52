#pragma once

#include <map>
#include <unordered_map>

#include "models/replay/clock.hpp"
#include "models/replay/extension.hpp"

namespace egret {

/// How far an attempt has come. Times are those that it took, on its nodes and at its rates.
struct Progress {
  std::int64_t checkpoints = 0;  ///< That it has written.
  Seconds saved_time = 0;        ///< From its start to the end of the last of them.
  Seconds saved_overhead = 0;    ///< The part of that which went into restarting and writing.
  Seconds overhead = 0;          ///< The same of the whole attempt.
  Seconds work = 0;              ///< That the whole attempt has done, at the reference speed.
};

/// What an attempt does: a restart, then an interval of work, a checkpoint, an interval, and so on, with no checkpoint
/// at the end. Times are at the reference speed.
struct Course {
  Seconds interval = kNever;
  Seconds cost = 0;     ///< Of writing a checkpoint.
  Seconds restart = 0;  ///< Of reading one.
  Seconds done = 0;     ///< The work that earlier attempts saved.

  /// For a job with this much work in all.
  Seconds length(Seconds work) const;
  /// What earlier attempts have left of a limit that allows for checkpoints.
  Seconds limit_left(Seconds limit) const { return std::max(0.0, limit - done - done / interval * cost + restart); }
  /// Of an attempt that took `run_time` for the first `covered` of its `length`, at an even pace.
  Progress progress(Seconds covered, Seconds length, Seconds run_time) const;
};

/// Jobs save their work now and then, or are suspended with it, and go on from there when they start again.
class Checkpoints final : public Extension {
 public:
  /// The restart is at most an interval and a cost, so that no attempt outlasts the limit.
  Checkpoints(const Workload& workload, Outcome& outcome, Course rules);

  /// How long this work takes with its checkpoints.
  Seconds with_checkpoints(Seconds work) const { return first_.length(work); }
  /// For the job's next attempt. In another size it has other `work`, of which the same share is done.
  Course course_of(JobId job, Seconds work) const;
  /// That attempt is over.
  void on_end(JobId job, Seconds work, const Progress& progress, bool goes_on);
  /// After that, for the last of the outcome's lost attempts: the job keeps all of its work, in memory.
  void on_suspension(JobId job, const Course& course, Seconds work, const Progress& progress);
  /// The job falls back to its last checkpoint.
  void lose_memory(JobId job);

  /// Its limit grows as its run time does.
  bool admit(JobRequest& job) override;
  void report(Outcome& outcome) override;

 private:
  struct Saved {
    Seconds done;
    Seconds work;

    Seconds done_of(Seconds other_work) const { return work > 0 ? done * (other_work / work) : 0; }
  };

  struct InMemory {
    Saved saved;
    /// The attempts since the last checkpoint, by their places in the outcome, as they would be without their memory.
    std::vector<std::pair<std::size_t, LostAttempt>> attempts;
  };

  const Workload& workload_;
  std::vector<JobHistory>& histories_;
  std::vector<LostAttempt>& attempts_;
  Course rules_;
  Course first_;  ///< Of a first attempt, which has no restart.
  std::unordered_map<JobId, Saved> saved_;
  std::unordered_map<JobId, InMemory> in_memory_;
  std::int64_t taken_ = 0;
};

/// What an attempt that followed a script has used.
struct ScriptUse {
  Progress progress{};
  Seconds input_time = 0;
  double joules = 0;  ///< Above idle power, had it run at its nodes' full speed.
};

/// Takes jobs through their scripts. It cuts their steps at checkpoints, slows them to their rates, and holds an
/// activity still while its messages have no path.
class Runner {
 public:
  explicit Runner(Clock& clock) : clock_(clock) {}

  /// The course's cost and restart are times on the job's nodes. `done` is called from the clock, or from an activity.
  void start(JobId job, Script script, Course course, std::function<void()> done);
  void set_rate(JobId job, double rate);
  /// Forgets the job, done or not.
  ScriptUse stop(JobId job);
  void on_network_change();

 private:
  struct Flight {
    Activity* activity;
    double share;                    ///< Of the activity, that is still to do. 0: it has landed.
    std::optional<Seconds> since{};  ///< Nothing while it stands still.
  };
  enum class Phase { kBeginning, kRestarting, kInStep, kWriting };
  /// Activities go at full speed, so a slowed job falls behind them. Its step ends when it has caught up.
  struct Run {
    JobId job = 0;
    Script script;
    Course course;
    std::function<void()> done;
    Seconds start = 0;
    Seconds work_to_skip = 0;
    Seconds work_to_checkpoint = 0;
    Step step{};
    double share_to_come = 0;  ///< Of that step, after the piece that is under way.
    double share_under_way = 0;
    Phase phase = Phase::kBeginning;
    Seconds phase_start = 0;
    std::vector<Flight> flights{};
    std::size_t advancing = 0;  ///< These two count flights.
    std::size_t unlanded = 0;
    double rate = 1;
    Seconds behind = 0;         ///< At full speed, as of `since`.
    Seconds delay = 0;          ///< The phase's own, with which `behind` began.
    Seconds advanced = 0;       ///< How long its activities have run.
    double earlier_joules = 0;  ///< Of the phases before.
    Seconds since = 0;
    std::uint64_t timer = 0;  ///< The only one that counts.
    ScriptUse use{};
  };

  void go_on(Run& run);
  static bool find_step(Run& run);
  void begin_phase(Run& run, Phase phase, Seconds delay);
  void end_phase(Run& run) const;
  static double part_left(const Run& run);
  void catch_up(Run& run) const;
  void plan_end(Run& run);
  void launch(Run& run, Flight& flight);
  void halt(Run& run, Flight& flight) const;

  Clock& clock_;
  std::map<JobId, Run> runs_;
  std::uint64_t timers_ = 0;
};

}  // namespace egret
