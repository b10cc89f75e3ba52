#pragma once

#include "models/policies/slurm/candidate.hpp"
#include "models/policies/slurm/fair_tree.hpp"

namespace egret::slurm {

/// Slurm's priority/multifactor. Under priority/basic all jobs are equal, so their submissions order them.
class Priorities {
 public:
  /// Each is already multiplied by its weight, as sprio shows it.
  struct Factors {
    double age = 0;
    double association = 0;
    double fair_share = 0;
    double size = 0;
    double partition = 0;
    double qos = 0;
    double tres = 0;
  };

  Priorities(const Site& site, const Cluster& cluster, Seconds now);

  bool change_with_time() const;
  /// Gives a job that has arrived its association and its first priority.
  void admit(Candidate& job, Seconds now);
  /// A periodic calculation is this, and then update() for each waiting job.
  void recalculate(Seconds now);
  void update(Candidate& job, Seconds now);
  /// Of its present priority.
  Factors factors(const Candidate& job);
  /// Starts (1) or stops (-1) charging a job's association for what it holds.
  void bill(const Candidate& job, const RunningJob& running, int sign, Seconds now);

 private:
  Factors fixed_factors(const Candidate& job) const;
  double age_factor(const Candidate& job) const;
  double size_factor(const Candidate& job) const;
  double association_priority(const Candidate& job) const;
  double weighted_tres(const Candidate& job) const;

  const Site& site_;
  const Cluster& cluster_;
  const SchedulerConfig::Priority& config_;
  FairTree tree_;
  // What the priorities of each kind are divided by.
  double top_association_ = 1;
  double top_partition_ = 1;
  double top_qos_ = 1;
};

}  // namespace egret::slurm
