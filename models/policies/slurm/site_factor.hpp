#pragma once

#include "models/policies/backfill/waiting_queue.hpp"
#include "models/policies/policy_context.hpp"
#include "models/policies/site/candidate.hpp"

namespace egret::slurm {

/// Adds to each job's priority a weight times its rank by another policy, from 0 to 1, as a site factor plugin could.
class SiteFactor {
 public:
  /// Null without `slurm.site_factor`.
  static std::unique_ptr<SiteFactor> from_settings(PolicyContext& context, const SchedulerConfig::Priority& site);

  /// The rules must have a priority and a rule.
  SiteFactor(BackfillingRules rules, double weight);

  /// Ranks a job that arrives among those that were ranked last.
  double of_new(const JobRequest& job, const Dispatcher& dispatcher);
  /// Ranks all waiting jobs again.
  void update(std::span<Candidate* const> jobs, const Dispatcher& dispatcher);
  void on_start(const RunningJob& job) const;
  void on_finish(const RunningJob& job, const Ending& ending, Seconds now) const;

 private:
  /// The job with its estimate and weight.
  Cohort judge(const JobRequest& job, Seconds now) const;
  double points(double own_score) const;

  BackfillingRules rules_;
  double weight_;
  const WaitingQueue no_queue_{false};
  std::vector<double> scores_;  ///< Ascending.
};

}  // namespace egret::slurm
