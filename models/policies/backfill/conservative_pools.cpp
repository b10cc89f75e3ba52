// Who holds a reservation under conservative backfilling, at a site with pools, tiers or limits.

#include "models/policies/backfill/conservative.hpp"

namespace egret {

/// Gives reservations tier by tier, to the jobs that no limit holds and that have a node within the depth. It stops
/// at one that can start, since that may bring others to a limit.
void Conservative::plan_by_pools(const Dispatcher& dispatcher) {
  heads_.clear();
  for (const Planned& planned : queue_) heads_.add({planned.job}, pools_->of(*planned.job));
  for (const std::int64_t tier : tiers_of(rest_, *pools_)) {
    candidates_.clear();
    rest_.for_each_unordered([&](Cohort& cohort) {
      if (tier_of(*cohort.oldest) == tier) candidates_.add(ranking_.rank(kQueueOrder, cohort));
    });
    while (!candidates_.empty()) {
      Cohort& next = *candidates_.pop().cohort;
      const JobRequest& job = *next.oldest;
      if (heads_.cover(pools_->of(job)) || dispatcher.is_held(job)) continue;
      heads_.add({&job}, pools_->of(job));
      Planned planned{&job, std::make_shared<Demand>(*next.demand), next.estimate.run_time, {}, {}, next.first};
      rest_.hold(next.first, true);
      if (rest_.pop(next)) candidates_.add(ranking_.rank(kQueueOrder, next));
      planner_.on_arrival(job, *planned.burst);
      name_nodes_if_needed();
      reserve(queue_.emplace_back(std::move(planned)), now_);
      if (terms_.has_limits && queue_.back().reservation.start <= now_) return;
    }
  }
}

/// These jobs give up their reservations, and wait in their places. False if there are none.
template <class Test>
bool Conservative::withdraw(const Dispatcher& dispatcher, Test test) {
  const auto is_withdrawn = [&](const Planned& planned) {
    if (planned.tried_until || !test(*planned.job)) return false;
    const JobRequest& job = *planned.job;
    planner_.release(job, planned.reservation);
    rest_.push(job, {Estimate::of(job, planned.estimate)}, 0, planned.place, cluster_, dispatcher.limits_of(job));
    return true;
  };
  return std::erase_if(queue_, is_withdrawn) > 0;
}

bool Conservative::withdraw_held(const Dispatcher& dispatcher) {
  const bool has_any = withdraw(dispatcher, [&](const JobRequest& job) { return dispatcher.is_held(job); });
  room_was_freed_ = room_was_freed_ || has_any;
  return has_any;
}

/// A job reserves again, after each job of a higher tier that waits for any of its nodes.
void Conservative::withdraw_lower_tiers(const Dispatcher& dispatcher) {
  std::set<PoolId> waiting;
  const auto note = [&](const JobRequest& job) {
    if (!waiting.contains(job.pool) && !dispatcher.is_held(job)) waiting.insert(job.pool);
  };
  for (const Planned& planned : queue_) note(*planned.job);
  rest_.for_each_unordered([&](const Cohort& cohort) { note(*cohort.oldest); });
  withdraw(dispatcher, [&](const JobRequest& job) {
    return std::ranges::any_of(waiting, [&](PoolId other) {
      return (*pools_)[other].tier > tier_of(job) && (*pools_)[other].shares_nodes_with(pools_->of(job));
    });
  });
}

/// The site preempts for the first job on each node. All then reserve again, so that none is in that job's way.
bool Conservative::preempts(Dispatcher& dispatcher) {
  sort_queue();
  Heads firsts(cluster_, 1);
  for (const Planned& planned : queue_) {
    const Pool& pool = pools_->of(*planned.job);
    if (planned.tried_until || firsts.cover(pool)) continue;
    if (dispatcher.preempts_for(*planned.job, firsts.beside(*planned.burst)))
      return withdraw(dispatcher, [](const JobRequest& /*job*/) { return true; });
    firsts.add({planned.job}, pool);
  }
  return false;
}

}  // namespace egret
