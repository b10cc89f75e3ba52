#pragma once

#include "models/policies/site/candidate.hpp"
#include "models/policies/site/fair_share.hpp"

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

  /// What is read beyond the weights of the site.
  struct Uses {
    bool fair_share = false;
    bool site_factor = false;
  };

  Priorities(const Site& site, const Cluster& cluster, Seconds now, Uses uses);

  bool change_with_time() const;
  /// Gives a job that has arrived its association and its first priority.
  void admit(Candidate& job, Seconds now);
  /// A periodic calculation is this, and then update() for each waiting job.
  void recalculate(Seconds now);
  void update(Candidate& job, Seconds now);
  /// Of its present priority.
  Factors factors(const Candidate& job);
  double fair_share(const Candidate& job) { return tree_.factor(job.association); }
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
  FairShare tree_;
  bool bills_;
  bool has_site_factor_;
  // What the priorities of each kind are divided by.
  double top_association_ = 1;
  double top_partition_ = 1;
  double top_qos_ = 1;
};

}  // namespace egret::slurm
