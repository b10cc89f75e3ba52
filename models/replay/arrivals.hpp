#pragma once

#include <queue>
#include <utility>
#include <vector>

#include "models/core/time_grid.hpp"
#include "models/replay/sessions.hpp"

namespace egret {

/// The jobs still to be submitted. A job gets its submission time from its predecessors and its session, if any.
class Arrivals {
 public:
  explicit Arrivals(Workload& workload, TimeGrid grid = TimeGrid());

  Seconds next_time() const { return next_time_; }
  /// Takes the job of next_time(). Jobs of one instant come in file order.
  JobId pop();
  /// The job has come so far, and its successors no longer wait for that. One that is rejected has ended.
  void on_progress(JobId job, Dependency::After stage, Seconds now) {
    if (!links_.empty()) release_successors(job, stage, now);
  }
  /// By how much its predecessors have put off the job's submission, unless it is their next attempt.
  Seconds time_put_off(JobId job) const { return links_.empty() ? 0 : links_[job].put_off; }
  /// Begins again, with the submission times that the log gives.
  void reset();

 private:
  using Arrival = std::pair<Seconds, JobId>;

  /// What one job waits for, and how far it has come.
  struct Links {
    Seconds not_before = -kNever;  ///< By its predecessors so far.
    Seconds next_attempt_at = -kNever;
    Seconds put_off = 0;
    int predecessors = 0;  ///< That it still waits for.
    bool awaits_session = false;
    bool is_dependent = false;
    std::uint8_t stages = 0;
  };

  Arrival next_logged() const;
  void find_next();
  void release_successors(JobId job, Dependency::After stage, Seconds now);
  void release_if_free(JobId job);

  Workload& workload_;
  TimeGrid grid_;
  JobId next_ = 0;
  Seconds next_time_ = kNever;
  std::vector<Dependency> dependencies_;  ///< By predecessor.
  std::optional<Sessions> sessions_;
  // By job, or empty if none waits for any.
  std::vector<Seconds> logged_submits_;
  std::vector<Links> links_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> released_;
};

}  // namespace egret
