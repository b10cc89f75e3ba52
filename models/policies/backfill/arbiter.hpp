#pragma once

#include "models/policies/backfill/cohort_range.hpp"

namespace egret {

/// What a queue order looks at. The less, the fewer jobs a pass has to rank.
enum class OrderBasis : std::uint8_t {
  /// Each job is ranked for itself, at every pass.
  kAnything,
  /// A job's size, memory, shape, limit, priority and estimate, and its age. Of two jobs that differ only in age it
  /// never prefers the younger, so they form a cohort.
  kRequestAndAge,
  /// The same, and a job's score does not change as it waits, so the queue is kept in order.
  kRequest,
};

/// One of the two parts that arbitrate among waiting jobs: which waiting job goes first.
class QueuePriority {
 public:
  virtual ~QueuePriority() = default;

  virtual OrderBasis basis() const { return OrderBasis::kAnything; }
  /// The part of a job's score that does not change as it waits. It is kept as Cohort::weight.
  virtual double weigh(const JobRequest& /*job*/, const Estimate& /*estimate*/) const { return 0; }
  virtual double weigh_trial(const JobRequest& job, const Trial& trial) const { return weigh(job, trial.estimate); }
  /// Called before each pass that could start a job. It may narrow Cohort::homes.
  virtual void begin_pass(const WaitingQueue& /*queue*/, const Dispatcher& /*dispatcher*/) {}
  /// Of a job of this cohort: highest first, ties by arrival.
  virtual double score(const Cohort& cohort, const JobRequest& job) const = 0;

  /// Without bound(), each pass ranks every cohort of a deep queue.
  virtual bool has_bound() const { return false; }
  /// No job of the range has a higher score.
  virtual double bound(const CohortRange& /*range*/) const { return kNever; }
  /// Whether its score follows another rule than that of other jobs of its weight.
  virtual bool is_pressing(const Cohort& /*cohort*/) const { return false; }
};

/// The other part: which jobs may start before the blocked head. This one is EASY's, which never delays it.
class BackfillRule {
 public:
  virtual ~BackfillRule() = default;

  /// Whether it admits exactly the safe jobs, judged by their estimates. Any other rule is shown every job that fits,
  /// and reservations are then worked out from the requests.
  virtual bool is_strict() const { return true; }
  /// This job is blocked for the rest of the pass.
  virtual void set_head(const Cohort& /*head*/, const WaitingQueue& /*queue*/, const Dispatcher& /*dispatcher*/) {}
  /// So is this one, which has nodes that the earlier heads of the pass have not.
  virtual void add_head(const Cohort& /*head*/, const WaitingQueue& /*queue*/, const Dispatcher& /*dispatcher*/) {}
  /// Whether the cohort's oldest job may start there. `is_safe`: it keeps the head's reservation.
  virtual bool admits(const Cohort& /*cohort*/, const Allocation& /*allocation*/, bool is_safe) { return is_safe; }

  virtual void on_start(const RunningJob& /*job*/, const Estimate& /*estimate*/) {}
  /// In the place of on_start(). A job that goes on after its trial is reported as interrupted, and as starting again.
  virtual void on_trial(const RunningJob& job, const Trial& trial) { on_start(job, trial.estimate); }
  virtual void on_delayed_start(const RunningJob& /*job*/) {}
  virtual void on_finish(const RunningJob& /*job*/, const Ending& /*ending*/) {}
};

}  // namespace egret
