#pragma once

#include <queue>
#include <utility>
#include <vector>

#include "models/core/time_grid.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// The jobs still to be submitted. A job with predecessors gets its submission time when the last of them ends.
class Arrivals {
 public:
  explicit Arrivals(Workload& workload, TimeGrid grid = TimeGrid());

  Seconds next_time() const { return next_time_; }
  /// Takes the job of next_time(). Jobs of one instant come in file order.
  JobId pop();
  /// The job has ended or was rejected, so its successors no longer wait for it.
  void on_done(JobId job, Seconds now);
  /// Begins again, with the submission times that the log gives.
  void reset();

 private:
  using Arrival = std::pair<Seconds, JobId>;

  Arrival next_logged() const;
  void find_next();

  std::vector<Job>& jobs_;
  TimeGrid grid_;
  JobId next_ = 0;
  Seconds next_time_ = kNever;
  std::vector<Dependency> dependencies_;  ///< By predecessor.
  std::vector<int> predecessors_;         ///< By job, those that have not ended. Empty without dependencies.
  std::vector<bool> is_dependent_;
  std::vector<Seconds> logged_submits_;  ///< By dependency.
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> released_;
};

}  // namespace egret
