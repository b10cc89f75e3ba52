#pragma once

#include <map>

#include "models/replay/checkpoints.hpp"
#include "models/replay/clock.hpp"

namespace egret {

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
