#pragma once

#include <cmath>
#include <functional>

#include "models/core/job.hpp"
#include "models/policies/slurm/job_queue.hpp"
#include "models/policies/slurm/vacancy.hpp"

namespace egret::slurm {

/// Instants at equal intervals.
struct Timer {
  Seconds phase;  ///< Any one of them.
  Seconds period;

  /// The last at or before this time.
  Seconds last(Seconds time) const { return phase + std::floor((time - phase) / period) * period; }
  Seconds next(Seconds time) const { return last(time) + period; }
};

/// The state that Slurm's two schedulers share.
class Controller {
 public:
  Controller(const Site& site, const Cluster& cluster, Seconds now);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;

  /// Comes before a pass.
  void attend(Dispatcher& dispatcher);
  Seconds now() const { return dispatcher_->now(); }
  const Machine& machine() const { return dispatcher_->machine(); }
  /// The most that the job could need of the cap, which there must be. Nothing if it is hopeless.
  PowerClaim power_claim(const Candidate& job) const;
  bool has_power(const Candidate& job) const;
  /// Starts the job on the best of these nodes, sleeping ones only if it must. They must have room for it.
  void start(Candidate& job, const NodeSet& nodes);
  /// The job that start() is starting, or null.
  const Candidate* starting() const { return starting_; }
  void release(const RunningJob& job, Seconds now);

  const SchedulerConfig& config;
  Priorities priorities;
  Preemption preemption;
  JobQueue queue;
  Occupancy occupancy;

 private:
  Vacancy vacancy_;
  Dispatcher* dispatcher_ = nullptr;
  const Candidate* starting_ = nullptr;
};

/// Is told Slurm's reason for each job that the pass looks at and leaves waiting.
using ReasonListener = std::function<void(const Candidate& job, std::string_view reason)>;

/// Slurm's main scheduler: it starts jobs in order, and a job that finds its nodes busy closes its partition and that
/// partition's nodes. Returns false if a depth, which a full pass does not have, made it leave out any job.
bool run_main_pass(Controller& controller, bool is_full, const ReasonListener& listener);

/// Slurm's backfill scheduler: in order, it starts each job that delays no earlier one, and reserves whole nodes for
/// the others. `resolution` has the times to which reservations are rounded down. Returns false if no job had room
/// even before anything was reserved, so that the mere passing of time will start none.
bool run_backfill_pass(Controller& controller, const Timer& resolution);

}  // namespace egret::slurm
