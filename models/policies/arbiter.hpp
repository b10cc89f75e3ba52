#pragma once

#include "models/policies/waiting_queue.hpp"

namespace egret {

/// Takes the place of backfilling's fixed orders and of its rule that the head is never delayed, with judgements that
/// follow the state of the run. Reservations are then worked out from the requests.
class Arbiter {
 public:
  virtual ~Arbiter() = default;

  /// The part of a job's score that does not change as it waits. It is kept as Cohort::weight.
  virtual double weigh(const JobRequest& job, const Estimate& estimate) const = 0;
  /// Called before each pass that could start a job. It may narrow Cohort::homes.
  virtual void begin_pass(const WaitingQueue& queue, const Dispatcher& dispatcher) = 0;
  /// As a QueueOrder, for a job of this cohort.
  virtual double score(const Cohort& cohort, const JobRequest& job) const = 0;

  /// This job is blocked for the rest of the pass.
  virtual void set_head(const Cohort& head, const WaitingQueue& queue, const Dispatcher& dispatcher) = 0;
  /// Whether the cohort's oldest job may start before the head. `is_safe`: it keeps the head's reservation even if it
  /// runs to its limit.
  virtual bool lets_pass(const Cohort& cohort, const Grant& grant, bool is_safe) = 0;

  virtual void on_start(const RunningJob& job, const Estimate& estimate) = 0;
  virtual void on_delayed_start(const RunningJob& job) = 0;
  virtual void on_finish(const RunningJob& job, const Ending& ending) = 0;
};

}  // namespace egret
