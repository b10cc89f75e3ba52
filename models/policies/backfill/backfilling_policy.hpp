#pragma once

#include "models/planner/planner.hpp"
#include "models/policies/backfill/best_first.hpp"
#include "models/policies/backfill/heads.hpp"
#include "models/policies/backfill/ranking.hpp"
#include "models/policies/backfill/sized_cohorts.hpp"
#include "models/policies/backfill/trials.hpp"
#include "models/policies/backfill/user_news.hpp"

namespace egret {

/// What make_backfilling() makes. Its passes at a site with pools, tiers or limits are in backfilling_pools.cpp, and
/// the ends of trials in backfilling_trials.cpp.
class Backfilling final : public Policy {
 public:
  Backfilling(const Cluster& cluster, BackfillingRules rules, Ranking::Priorities priorities,
              std::shared_ptr<BackfillRule> rule);

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override;
  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override;
  void on_start(const RunningJob& job) override;
  void on_delayed_start(const RunningJob& job) override;
  void schedule(Dispatcher& dispatcher) override;

  bool asks_site() const override { return true; }

  std::optional<WaitReason> why_waiting(const JobRequest& job, bool fits) const override;
  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override;

 private:
  using Group = WaitingQueue::Group;

  int usable_cores() const { return machine_->usable_cores(terms_.island); }
  bool some_job_may_start() const;
  const Pool& pool_of(const Cohort& cohort) const { return machine_->pools().of(*cohort.oldest); }
  bool is_held(const Cohort& cohort) const;
  Cohort& queue_flexible(const JobRequest& job, const Forecast& expected, Seconds survived, const void* limits);

  /// Starts the cohort's oldest job in this attempt if `finds_place` for it, in some size that its rule allows.
  template <class Test>
  bool start_if(Cohort& cohort, const Cohort& attempt, bool is_behind_head, Test finds_place) {
    if (attempt.sizes == nullptr) return finds_place(attempt) && start(cohort, attempt);
    const Seconds not_before = is_behind_head ? planner_.shadow_time(attempt.demand->class_set()) : -kNever;
    const auto sized = sized_->to_start(attempt, not_before < kNever ? not_before : -kNever, finds_place);
    return sized && start(cohort, *sized);
  }

  void begin_pass();
  void pass();
  void backfill_best_first();
  void backfill();
  void pass_by_pools();
  bool find_heads(std::int64_t tier, bool starts);
  bool start_among_heads(Cohort& cohort);
  void add_follower(const RankedJob& job);
  void protect(const Cohort& head, bool is_first = true);
  Forecast forecast(const JobRequest& job, Seconds now, Seconds survived) const;
  void estimate_again(Cohort& cohort) const;
  void keep_in_order(Cohort& cohort) const;
  void revise_estimates();
  Inquiry inquiry(const Cohort& cohort);
  Cohort& first_in_queue_order();
  bool start(Cohort& cohort, const Cohort& attempt);
  void tell_of_start(const RunningJob& job, const Estimate& estimate);
  void count_on(const RunningJob& job, const Cohort& attempt);
  Cohort& next_head();
  Cohort* start_in_queue_order();
  bool start_beside_head(Cohort& cohort);
  void review_trials();
  void review_beside_head(TrialReview& review);
  void review_beside_heads(TrialReview& review);
  void go_on(const RunningJob& job, const Cohort& attempt);
  void reserve_deeper(bool starts = true);
  bool find_groups_with_room();
  bool tries_by_group() const;

  /// Calls visit(group, the longest attempt that could start beside the head's reservation) for those that had room.
  template <class Visitor>
  void for_each_ceiling(Visitor visit) const {
    const int spare = is_strict_ ? planner_.spare_cores() : usable_cores();
    // Slightly generous, so that rounding drops nobody. The exact test follows.
    const Seconds window = (planner_.shadow_time() - now_ + 1) / cluster_.duration(1, cluster_.by_speed().front());
    for (const Group* group : groups_) visit(*group, group->demand.cores() > spare && !sized_ ? window : kNever);
  }

  bool find_candidates();

  const Cluster& cluster_;
  Ranking ranking_;
  std::shared_ptr<BackfillRule> rule_;
  std::unique_ptr<Predictor> predictor_;
  int depth_;
  bool is_strict_;
  bool revises_;
  bool is_kept_in_order_;
  bool has_bounds_;
  WaitingQueue queue_;
  ChosenHeads chosen_;
  SiteTerms terms_;
  Heads heads_;                          ///< Of the last pass, unless the terms are plain.
  const JobRequest* blocked_ = nullptr;  ///< Its one head, if they are.
  Planner planner_;
  std::optional<SizedCohorts> sized_;
  UserNews news_;
  std::optional<Trials> trials_;
  std::optional<Ticket> returning_;  ///< The place of the job that is being stopped.

  const Dispatcher* world_ = nullptr;

  // Of the current pass.
  Dispatcher* dispatcher_ = nullptr;
  const Machine* machine_ = nullptr;
  Seconds now_ = 0;
  Demand narrowed_;
  Decision decision_;
  const Cohort* starting_ = nullptr;  ///< Valid while the dispatcher starts its job.
  std::vector<const Group*> groups_;  ///< Those that had room when the head was found blocked.
  Candidates heap_;
  BestFirst best_first_{ranking_};
};

}  // namespace egret
