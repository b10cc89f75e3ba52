#pragma once

#include "models/planner/planner.hpp"
#include "models/policies/backfill/trials.hpp"

namespace egret {

/// Trial runs for a policy that keeps a plan of reservations: a job that has to wait is tried in a gap of that plan.
class GapTrials {
 public:
  GapTrials(const Cluster& cluster, TrialRules rules, Planner& planner)
      : cluster_(cluster), trials_(cluster, rules), planner_(planner) {}

  /// Where the job can be tried now, if it has had no trial and one would be over by `before`.
  std::optional<Allocation> find_gap(const Inquiry& asked, Seconds before, const Dispatcher& dispatcher) const;
  /// The job has been started there. Returns when its trial should end.
  Seconds begin(const RunningJob& job, const Demand& demand);
  void on_delayed_start(const RunningJob& job) { trials_.on_delayed_start(job); }
  void on_finish(const RunningJob& job, Seconds now) { trials_.on_finish(job, now, is_stopping_); }

  /// The jobs whose trials are over, by their ids. Each must go on or be stopped.
  std::vector<const RunningJob*> take_due(Seconds now);
  /// If the plan leaves the job its nodes until `estimate` after its start, it counts on that.
  bool go_on(const RunningJob& job, Seconds estimate, Seconds now);
  void stop(const RunningJob& job, Dispatcher& dispatcher);
  /// While it is true, the job that ends and arrives is that one.
  bool is_stopping() const { return is_stopping_; }
  void ask_for_pass(Dispatcher& dispatcher) const;

 private:
  Trial trial_of(const JobRequest& job) const { return trials_.forecast(nullptr, job, 0, trials_.survived(job)).trial; }

  const Cluster& cluster_;
  Trials trials_;
  Planner& planner_;
  bool is_stopping_ = false;
};

}  // namespace egret
