#pragma once

#include "models/replay/extension.hpp"

namespace egret {

/// Less work than this is left over by rounding.
inline constexpr Seconds kLeastWork = 1e-7;

/// How far an attempt has come. Times are those that it took, on its nodes and at its rates.
struct Progress {
  std::int64_t checkpoints = 0;  ///< That it has written.
  Seconds saved_time = 0;        ///< From its start to the end of the last of them.
  Seconds saved_overhead = 0;    ///< The part of that which went into restarting and writing.
  Seconds overhead = 0;          ///< The same of the whole attempt.
  // These three at the reference speed.
  Seconds work = 0;     ///< That the whole attempt has done.
  Seconds written = 0;  ///< Of the checkpoint that it is writing.
  Seconds restart_left = 0;
};

/// What an attempt does: a restart, then an interval of work, a checkpoint, an interval, and so on, with no checkpoint
/// at the end. Times are at the reference speed.
struct Course {
  Seconds interval = kNever;
  Seconds cost = 0;     ///< Of writing a checkpoint.
  Seconds restart = 0;  ///< Of reading one, or of changing its size.
  Seconds done = 0;     ///< The work that earlier attempts left it.
  Seconds unsaved = 0;  ///< How much of its first interval they did,
  Seconds written = 0;  ///< and of the checkpoint after that.

  /// For a job with this much work in all.
  Seconds length(Seconds work) const;
  /// Of a first attempt: the work for which that is the length.
  Seconds work_within(Seconds length) const;
  /// Of an attempt that took `run_time` for the first `covered` of its `length`, at an even pace.
  Progress progress(Seconds covered, Seconds length, Seconds run_time) const;
};

/// What jobs keep of their work from one attempt to the next: in a checkpoint, or in memory.
class Checkpoints final : public Extension {
 public:
  /// The restart is at most an interval and a cost, so that no attempt after a failure outlasts the limit.
  Checkpoints(const Workload& workload, Outcome& outcome, Course rules, Seconds resize_cost);

  /// That of a first attempt, which has no restart.
  const Course& first() const { return first_; }
  /// For the job's next attempt. In another size it has other `work`, of which the same share is done.
  Course course_of(JobId job, Seconds work) const;
  /// Whether a failure would cost it any work of its earlier attempts.
  bool has_unsaved_work(JobId job) const { return kept_[job] != nullptr && !kept_[job]->at_risk.empty(); }

  /// The last of the outcome's earlier attempts has just ended so. It works out what of that is kept.
  void on_interruption(Seconds work, const Progress& progress);
  /// The job's last attempt has.
  void on_end(JobId job, const Progress& progress);
  /// The job falls back to its last checkpoint.
  void lose_memory(JobId job);

  /// Its limit grows as its run time does.
  bool admit(JobRequest& job) override;
  void report(Outcome& outcome) override;
  bool amends_jobs() const override { return false; }

 private:
  struct Saved {
    Seconds done = 0;
    Seconds work = 0;

    Seconds done_of(Seconds other_work) const { return work > 0 ? done * (other_work / work) : 0; }
  };

  /// One of the outcome's earlier attempts, as it would be without its memory.
  struct AtRisk {
    std::size_t place;
    Seconds kept;
    Seconds saved_time;
  };

  struct Kept {
    Saved in_checkpoint;
    std::vector<AtRisk> at_risk;  ///< The attempts since then. The next two hold only if there are any.
    Saved in_memory;
    Course next;
  };

  Kept& kept_of(JobId job);
  void note_checkpoint(JobId job, Saved saved);

  const Workload& workload_;
  std::vector<JobHistory>& histories_;
  std::deque<EarlierAttempt>& attempts_;
  std::span<double> saved_times_;  ///< A column of jobs.csv.
  Course rules_;
  Course first_;
  Seconds resize_cost_;
  std::vector<Kept*> kept_;  ///< By job. Null before its first interruption, and after its end.
  SlotPool<Kept> pool_;
  std::int64_t taken_ = 0;
};

}  // namespace egret
