#pragma once

#include "models/policies/site/occupancy.hpp"

namespace egret::slurm {

/// Who may preempt whom, and which jobs give way.
class Preemption {
 public:
  using Mode = SchedulerConfig::PreemptMode;

  explicit Preemption(const Site& site) : site_(site), config_(site.scheduler.preemption) {}

  /// False if the site has no job that this one could preempt.
  bool can_preempt_any(const Candidate& job) const;
  /// Whether the first job's partition or QOS preempts the second's.
  bool outranks(const Candidate& job, const Candidate& other) const;
  bool can_preempt(const Candidate& job, const StartedJob& started, Seconds now) const;
  Mode mode_of(const Candidate& job) const;
  bool suspends(const Lease& lease) const { return mode_of(lease.started->as_started) == Mode::kSuspend; }
  Seconds grace_time(const Candidate& job) const;

  /// The jobs that must leave for this one to fit on these nodes. None if it would not.
  std::vector<StartedJob*> victims(const Candidate& job, const NodeSet& nodes, const Occupancy& occupancy,
                                   Seconds now) const;

 private:
  bool is_by_qos() const { return config_.type == SchedulerConfig::PreemptType::kByQos; }
  Mode mode_in(std::string_view partition_or_qos) const;
  std::vector<const Lease*> preemptable(const Candidate& job, const NodeSet& nodes, const Occupancy& occupancy,
                                        Seconds now) const;

  const Site& site_;
  const SchedulerConfig::Preemption& config_;
};

}  // namespace egret::slurm
