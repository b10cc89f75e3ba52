#pragma once

#include "models/policies/slurm/job_queue.hpp"

namespace egret::slurm {

/// The state that Slurm's two schedulers share.
class Controller {
 public:
  Controller(const Site& site, const Cluster& cluster, Seconds now);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;

  /// Comes before a pass.
  void attend(Dispatcher& dispatcher);
  Seconds now() const { return dispatcher_->now(); }
  /// Starts the job on the best of these nodes, which must have room for it.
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
  Dispatcher* dispatcher_ = nullptr;
  const Candidate* starting_ = nullptr;
};

}  // namespace egret::slurm
