#pragma once

#include <vector>

#include "models/planner/policy.hpp"

namespace egret {

/// Two durations that say how long waits are on this machine, from the jobs started so far. A running job counts with
/// its estimate until its run time is known.
class MachinePace {
 public:
  explicit MachinePace(int cores) : cores_(cores) {}

  void on_start(const RunningJob& job, Seconds estimate);
  void on_finish(const RunningJob& job, Seconds run_time);

  /// The mean run time weighted by area: that of the job which a busy core is serving.
  Seconds time_scale() const;
  /// The most work that was ever queued, in seconds of the whole machine, had it worked perfectly off the arrivals. It
  /// is brought up to date once an hour.
  Seconds longest_backlog(Seconds now);

 private:
  /// An hour in which jobs were submitted.
  struct Hour {
    double number;
    Seconds work = 0;
    Seconds backlog = 0;  ///< At its end.
    Seconds longest_backlog = 0;
  };

  void add(const JobRequest& job, Seconds run_time, int sign);

  int cores_;
  double area_ = 0;
  double area_times_run_time_ = 0;
  std::vector<Seconds> estimates_;  ///< By slot.
  std::vector<Hour> hours_;         ///< Ascending.
  std::size_t first_outdated_ = 0;
  Seconds next_update_ = -kNever;
  Seconds longest_backlog_ = 0;
};

}  // namespace egret
