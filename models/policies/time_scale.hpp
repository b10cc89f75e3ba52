#pragma once

#include <algorithm>
#include <vector>

#include "models/core/policy.hpp"

namespace egret {

/// A machine's own unit of time: the run time of the job that a busy core is serving, on average. That is the mean run
/// time weighted by area, over the jobs started so far. A running job counts with its estimate.
class TimeScale {
 public:
  Seconds value() const { return area_ >= 1 ? std::max(weighted_sum_ / area_, 1.0) : kBeforeAnyJob; }

  void on_start(const RunningJob& job, Seconds estimate) {
    if (job.slot >= estimates_.size()) estimates_.resize(job.slot + 1);
    estimates_[job.slot] = estimate;
    add(job.request->cores, estimate);
  }

  void on_finish(const RunningJob& job, Seconds run_time) {
    add(-job.request->cores, estimates_[job.slot]);
    add(job.request->cores, run_time);
  }

 private:
  static constexpr Seconds kBeforeAnyJob = 3600;

  void add(int cores, Seconds run_time) {
    area_ += cores * run_time;
    weighted_sum_ += cores * run_time * run_time;
  }

  double area_ = 0;
  double weighted_sum_ = 0;
  std::vector<Seconds> estimates_;  ///< By slot.
};

}  // namespace egret
