#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "models/planner/planner.hpp"
#include "models/policies/backfill/backfilling.hpp"
#include "models/policies/backfill/ranking.hpp"

namespace egret {

/// The trial runs under way, and what the earlier ones have shown.
class Trials {
 public:
  struct Tried {
    const RunningJob* job = nullptr;
    Cohort cohort;  ///< Of this job alone, with its place in the queue.
    Demand demand;
    Seconds end = kNever;
    double stake = 0;  ///< The core-seconds that are lost if it is stopped.
    RankedJob rank;    ///< In the queue order, while a TrialReview judges it.
  };

  Trials(const Cluster& cluster, TrialRules rules) : cluster_(cluster), rules_(rules) {}

  /// The longest trial that the job has outlasted, or 0.
  Seconds survived(const JobRequest& job) const { return job.id < survived_.size() ? survived_[job.id] : 0; }
  /// By the predictor if it chooses trials. The plain rule gives each job one, as if it had asked for that long.
  Forecast forecast(Predictor* predictor, const JobRequest& job, Seconds now, Seconds survived) const;

  /// `attempt` is the job's cohort, on trial.
  void begin(const RunningJob& job, const Cohort& attempt);
  void on_delayed_start(const RunningJob& job);
  /// The job has left its cores. Returns its place in the queue if its trial was still under way.
  std::optional<Ticket> on_finish(const RunningJob& job, Seconds now, bool was_stopped);
  /// The core-seconds that the next trial may put at stake. As the allowance runs out, wide jobs lose theirs first.
  double largest_stake() const;

  Seconds next_end() const { return ends_.empty() ? kNever : ends_.begin()->first; }
  /// Their jobs still run. Each stays valid until its job begins another trial or leaves its cores.
  std::vector<Tried*>& end_those_due(Seconds now);

 private:
  Tried* find(const RunningJob& job);
  void time(Tried& tried);

  const Cluster& cluster_;
  TrialRules rules_;
  double work_ = 0;  ///< Core-seconds of the attempts that have ended, like the next two.
  double wasted_ = 0;
  double at_stake_ = 0;                             ///< In the trials under way.
  std::vector<Seconds> survived_;                   ///< By job.
  std::deque<Tried> running_;                       ///< By slot.
  std::set<std::pair<Seconds, std::size_t>> ends_;  ///< With their slots.
  std::vector<Tried*> due_;
};

/// Decides which of the jobs whose trials have just ended keep their cores: those that would be started now.
class TrialReview {
 public:
  /// Is told of each job that keeps its cores, and in which attempt it goes on.
  using GoOn = std::function<void(const RunningJob& job, const Cohort& attempt)>;

  /// A pass whose blocked head has its reservation.
  struct Pass {
    Seconds now;
    const Machine& machine;
    const WaitingQueue& queue;
    Planner& planner;
    BackfillRule& rule;
  };

  /// Sorts `over` into queue order. Each job that is kept leaves it, so those that remain are to be stopped.
  TrialReview(std::vector<Trials::Tried*>& over, const Ranking& ranking, GoOn go_on);

  /// `is_behind` says whether a waiting job with any of its nodes goes before it.
  void keep_unless(const std::function<bool(const Trials::Tried&)>& is_behind);
  bool is_over() const { return over_.empty(); }
  void keep_those_that_backfill(const Pass& pass);

 private:
  template <class Test>
  void keep_if(Test is_kept);
  bool keep(const RunningJob& job, const Cohort& attempt);
  bool is_displaced(Cohort& cohort, const Pass& pass) const;

  std::vector<Trials::Tried*>& over_;
  const Ranking& ranking_;
  GoOn go_on_;
};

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
