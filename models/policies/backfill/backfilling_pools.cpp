// A pass of backfilling where jobs differ in their nodes, tiers or limits, so that there may be several heads.

#include "models/policies/backfill/backfilling_policy.hpp"

namespace egret {

/// Tier by tier: first its heads, and then its other jobs beside all heads so far.
void Backfilling::pass_by_pools() {
  begin_pass();
  heads_.clear();
  for (const std::int64_t tier : tiers_of(queue_, machine_->pools())) {
    if (!find_heads(tier, /*starts=*/true)) return;
    if (heads_.empty() || depth_ == 0 || !find_groups_with_room()) continue;
    heap_.clear();
    for (const Group* group : groups_) {
      group->cohorts.for_each(0, kNever, [&](Cohort& cohort) {
        if (pool_of(cohort).tier == tier) heap_.add(ranking_.rank(kBackfillOrder, cohort));
      });
    }
    backfill();
  }
}

/// Goes down a tier's queue. A job that cannot start is a head, unless a limit holds it or earlier heads have all of
/// its nodes. False if no later job of the pass can start, or the site is making room for one.
bool Backfilling::find_heads(std::int64_t tier, bool starts) {
  const auto is_passed = [&](const Cohort& cohort) {
    return pool_of(cohort).tier != tier || heads_.cover(pool_of(cohort));
  };
  heap_.clear();
  queue_.for_each_unordered([&](Cohort& cohort) {
    if (!is_passed(cohort) && !chosen_.chooses()) heap_.add(ranking_.rank(kQueueOrder, cohort));
  });
  while (!starts || some_job_may_start()) {
    RankedJob next;
    if (!heap_.empty()) {
      next = heap_.pop();
    } else if (chosen_.chooses()) {
      next.cohort =
          chosen_.next(queue_, *dispatcher_, [&](const Cohort& one) { return !is_passed(one) && !is_held(one); });
      if (next.cohort != nullptr) next = ranking_.rank(kQueueOrder, *next.cohort);
    }
    if (next.cohort == nullptr) return true;
    Cohort& cohort = *next.cohort;
    if (is_held(cohort)) continue;
    add_follower(next);
    const bool may_start = starts && next.ticket == cohort.first;
    if (may_start && start_among_heads(cohort)) continue;
    if (may_start && terms_.preempts &&
        dispatcher_->preempts_for(*cohort.oldest, heads_.beside(inquiry(cohort).demand)))
      return false;
    if (depth_ > 0) protect(cohort, heads_.empty());
    // With no reservation, a job that lacks only power must keep all others from it.
    const bool blocks_all =
        depth_ == 0 && machine_->power() != nullptr && planner_.has_room(heads_.beside(*cohort.demand));
    heads_.add({cohort.oldest, next}, blocks_all ? machine_->pools()[0] : pool_of(cohort));
    if (blocks_all || heads_.cover(pool_of(cohort))) heap_.drop_if(is_passed);
  }
  return false;
}

/// For a job that has nodes on which it could be a head.
bool Backfilling::start_among_heads(Cohort& cohort) {
  if (depth_ > 0 && !heads_.empty() && planner_.competes(*cohort.demand)) return start_beside_head(cohort);
  return ranking_.in_attempt(kQueueOrder, cohort, [&](const Cohort& attempt) {
    return start_if(cohort, attempt, /*is_behind_head=*/false, [&](const Cohort& sized) {
      const Inquiry asked = inquiry(sized);
      const Demand open = depth_ == 0 ? heads_.beside(asked.demand) : asked.demand;
      return planner_.fit({asked.job, open, asked.estimate}, decision_.allocation);
    });
  });
}

}  // namespace egret
