#pragma once

#include "models/policies/sizes/sizing.hpp"

namespace egret {

/// A job that waits or runs, as a preemptive order sees it.
struct Standing {
  const JobRequest* job = nullptr;
  Estimate estimate{};  ///< On its arrival.
  bool is_running = false;
  Seconds done = 0;    ///< Its work so far: a part of its run time, at the reference speed.
  Seconds held = 0;    ///< How long it has had cores.
  Seconds waited = 0;  ///< How long it has had none.

  // The order sets these.
  double score = 0;                ///< Highest first.
  Seconds pass_at_done = kNever;   ///< A pass is due when the job's work reaches this,
  Seconds pass_at_held = kNever;   ///< or its time on cores this.
  std::optional<double> weight{};  ///< These two are the order's own.
  Seconds scored_at = -kNever;     ///< This goes back to that whenever the job starts or stops.
};

/// Ranks running and waiting jobs alike.
class PreemptiveOrder {
 public:
  virtual ~PreemptiveOrder() = default;

  /// True if any score may have changed. Otherwise only those of jobs that have started or stopped, or whose pass is
  /// due.
  virtual bool begin_pass(const Dispatcher& /*dispatcher*/) { return true; }
  /// Brings the job's score up to date.
  virtual void rank(Standing& job) = 0;
  /// Ties go by arrival. If this is true, a job whose score has changed joins the back of its like, and after each pass
  /// the waiting ones move behind those that run.
  virtual bool keeps_queues() const { return false; }

  /// These two take the job's attempts as one.
  virtual void on_start(const RunningJob& /*job*/, const Estimate& /*estimate*/) {}
  virtual void on_finish(const RunningJob& /*job*/, const Ending& /*ending*/, Seconds /*now*/) {}
};

struct PreemptiveRules {
  std::unique_ptr<PreemptiveOrder> order;
  std::shared_ptr<Predictor> predictor{};  ///< Null: estimates are the requests.
  Seconds starvation = kNever;             ///< Jobs that have waited this long in all go first, oldest first.
  Seconds restart = 0;                     ///< What a saved job pays as it goes on.
  std::vector<ClassId> class_order{};      ///< As for a Demand.
  std::optional<Sizing> sizing{};
};

/// At each pass it goes down the order, and each job runs that fits in what is left. The others are saved, or wait.
std::unique_ptr<Policy> make_preemptive(const Cluster& cluster, PreemptiveRules rules);

}  // namespace egret
