#pragma once

#include <deque>

#include "models/planner/planner.hpp"
#include "models/policies/backfill/heads.hpp"
#include "models/policies/backfill/planned_jobs.hpp"
#include "models/policies/backfill/sized_reservations.hpp"
#include "models/policies/backfill/trials.hpp"

namespace egret {

/// What make_conservative() makes.
class Conservative final : public Policy {
 public:
  Conservative(const Cluster& cluster, BackfillingRules rules);

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override;
  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override;
  void on_start(const RunningJob& job) override;
  void on_delayed_start(const RunningJob& job) override;
  void on_machine_change() override { plan_is_broken_ = true; }
  void schedule(Dispatcher& dispatcher) override;
  bool asks_site() const override { return true; }
  std::optional<WaitReason> why_waiting(const JobRequest& job, bool fits) const override;
  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override;

 private:
  // conservative.cpp: a pass, and its starts.
  /// Whether the site has a say in who holds a reservation.
  bool is_ruled() const { return !has_bursts_ && !terms_.are_plain(); }
  std::int64_t tier_of(const JobRequest& job) const { return pools_->of(job).tier; }
  void queue_flexible(const Dispatcher& dispatcher);
  const RunningJob& carry_out(const JobRequest& job, Decision decision, Dispatcher& dispatcher);
  void tell_of_start(const RunningJob& job);
  bool start(const Inquiry& asked, const Reservation& held, Dispatcher& dispatcher);
  bool is_due(const Planned& planned, const Dispatcher& dispatcher) const;
  bool start_due_jobs(Dispatcher& dispatcher);
  void leave(Planned& planned);
  bool start_in_gap(Cohort& cohort, Dispatcher& dispatcher);
  void fill_gaps(Dispatcher& dispatcher);

  // conservative_plan.cpp: making and moving reservations.
  void reserve(Planned& planned, Seconds from);
  void sort_queue();
  void compress();
  void couple_bursts();
  void drop_those_gone();
  void plan_arrivals();
  Seconds last_end_before(const Demand& burst) const;
  std::vector<Planned*> clear_plan();
  void plan_again();
  void name_nodes_if_needed();

  // conservative_pools.cpp: at a site with pools, tiers or limits.
  void plan_by_pools(const Dispatcher& dispatcher);
  template <class Test>
  bool withdraw(const Dispatcher& dispatcher, Test test);
  bool withdraw_held(const Dispatcher& dispatcher);
  void withdraw_lower_tiers(const Dispatcher& dispatcher);
  bool preempts(Dispatcher& dispatcher);

  // conservative_trials.cpp
  void begin_trials(Dispatcher& dispatcher);
  void review_trials(Dispatcher& dispatcher);
  std::vector<Planned>::iterator find(JobId job);
  void forget(JobId job);

  const Cluster& cluster_;
  std::unique_ptr<Predictor> predictor_;
  std::shared_ptr<QueuePriority> order_;  ///< Null: by arrival.
  Ranking ranking_;
  int depth_;
  bool has_bursts_;  ///< Like jobs are planned alike, which holds only under the plain rules.
  Planner planner_;
  Heads heads_;
  SiteTerms terms_;
  const Pools* pools_ = nullptr;
  const Dispatcher* world_ = nullptr;
  std::optional<GapTrials> trials_;
  std::optional<SizedReservations> sized_;
  std::vector<Planned> queue_;     ///< The jobs that have reserved, in queue order.
  std::deque<Planned> unplanned_;  ///< Those that are to reserve next.
  WaitingQueue rest_;              ///< Those beyond the depth.
  Candidates candidates_;
  Seconds now_ = 0;
  bool room_was_freed_ = false;
  bool plan_is_broken_ = true;
  bool names_nodes_ = false;
};

}  // namespace egret
