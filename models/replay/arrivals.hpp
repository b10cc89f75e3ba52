#pragma once

#include <queue>
#include <utility>
#include <vector>

#include "models/core/time_grid.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// The jobs still to be submitted. A job with predecessors gets its submission time from them.
class Arrivals {
 public:
  explicit Arrivals(Workload& workload, TimeGrid grid = TimeGrid());

  Seconds next_time() const { return next_time_; }
  /// Takes the job of next_time(). Jobs of one instant come in file order.
  JobId pop();
  /// The job has come so far, and its successors no longer wait for that. One that is rejected has ended.
  void on_progress(JobId job, Dependency::After stage, Seconds now) {
    if (!dependencies_.empty()) release_successors(job, stage, now);
  }
  /// By how much its predecessors have put off the job's submission, unless it is their next attempt.
  Seconds time_put_off(JobId job) const { return put_off_.empty() ? 0 : put_off_[job]; }
  /// Begins again, with the submission times that the log gives.
  void reset();

 private:
  using Arrival = std::pair<Seconds, JobId>;

  Arrival next_logged() const;
  void find_next();
  void release_successors(JobId job, Dependency::After stage, Seconds now);

  std::vector<Job>& jobs_;
  TimeGrid grid_;
  JobId next_ = 0;
  Seconds next_time_ = kNever;
  std::vector<Dependency> dependencies_;  ///< By predecessor.
  std::vector<int> predecessors_;         ///< By job, those that it still waits for. Empty without dependencies.
  std::vector<bool> is_dependent_;
  std::vector<std::uint8_t> stages_;  ///< By job: how many it has reached.
  std::vector<Seconds> put_off_;
  std::vector<Seconds> logged_submits_;  ///< By dependency.
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> released_;
};

}  // namespace egret
