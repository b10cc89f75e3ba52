#pragma once

#include <vector>

#include "models/planner/policy.hpp"

namespace egret {

/// Two durations that say how long waits are on some nodes, from the jobs started so far. A running job counts with
/// its estimate until its run time is known.
class MachinePace {
 public:
  explicit MachinePace(int cores) : cores_(cores) {}

  /// `width` is in cores: see Pool::widths_of().
  void on_start(const RunningJob& job, double width, Seconds estimate);
  void on_finish(const RunningJob& job, Seconds run_time);

  /// The mean run time weighted by area: that of the job which a busy core is serving.
  Seconds time_scale() const;
  /// In seconds of the whole machine.
  Seconds work() const { return area_ / cores_; }
  /// The share of the machine that the job has which a busy core is serving.
  double usual_share() const { return area_ >= 1 ? area_times_width_ / area_ / cores_ : 0; }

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

  struct Started {
    double width;
    Seconds estimate;
  };

  void add(const JobRequest& job, double width, Seconds run_time);

  int cores_;
  double area_ = 0;
  double area_times_run_time_ = 0;
  double area_times_width_ = 0;
  std::optional<Seconds> origin_;  ///< Of the hours: the first job's submission.
  std::vector<Started> started_;   ///< By slot.
  std::vector<Hour> hours_;        ///< Ascending.
  std::size_t first_outdated_ = 0;
  Seconds next_update_ = -kNever;
  Seconds longest_backlog_ = 0;
};

/// The pace of each resource of each pool. A job goes by the one that binds: of those that it asks for, the one of
/// which the pool's jobs have taken the greatest share.
class PoolPaces {
 public:
  /// As of the last update().
  struct Pace {
    MachinePace measure;
    Seconds time_scale = 0;
    Seconds longest_backlog = 0;
    double usual_share = 0;
  };

  explicit PoolPaces(const Pools& pools) : pools_(pools) {}

  /// Comes before any other call for a job of a new pool, but width_of().
  void update(Seconds now);
  void on_start(const RunningJob& job, Seconds estimate);
  void on_finish(const RunningJob& job, Seconds run_time);

  const Pace& of(const JobRequest& job) const { return paces_[pools_.of(job).first_alike][binding_resource(job)]; }
  /// In cores.
  double width_of(const JobRequest& job) const { return pools_.of(job).widths_of(job)[binding_resource(job)]; }

 private:
  std::size_t binding_resource(const JobRequest& job) const {
    return job.shape == nullptr && job.memory_per_core == 0 ? 0 : most_used_by(job);
  }
  std::size_t most_used_by(const JobRequest& job) const;

  const Pools& pools_;
  std::vector<std::array<Pace, Pool::kResources>> paces_;  ///< By pool. Those with the same nodes share the first's.
};

}  // namespace egret
