#pragma once

#include <unordered_map>

#include "models/replay/extension.hpp"

namespace egret {

/// How far an attempt has come. Times are those that it took, on its nodes and at its rates.
struct Progress {
  std::int64_t checkpoints = 0;  ///< That it has written.
  Seconds saved_time = 0;        ///< From its start to the end of the last of them.
  Seconds saved_overhead = 0;    ///< The part of that which went into restarting and writing.
  Seconds overhead = 0;          ///< The same of the whole attempt.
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

/// Jobs save their work now and then, and go on from there when they are queued again.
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

  /// Its limit grows as its run time does.
  bool admit(JobRequest& job) override;
  void report(Outcome& outcome) override;

 private:
  struct Saved {
    Seconds done;
    Seconds work;
  };

  const Workload& workload_;
  std::vector<JobHistory>& histories_;
  Course rules_;
  Course first_;  ///< Of a first attempt, which has no restart.
  std::unordered_map<JobId, Saved> saved_;
  std::int64_t taken_ = 0;
};

}  // namespace egret
