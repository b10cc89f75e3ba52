#include "models/policies/backfill/conservative.hpp"

#include <algorithm>
#include <utility>

namespace egret {

Conservative::Conservative(const Cluster& cluster, BackfillingRules rules)
    : cluster_(cluster),
      predictor_(rules.predictor ? std::move(rules.predictor) : make_request_predictor()),
      order_(rules.queue_order ? std::make_shared<OrderPriority>(rules.queue_order, rules.order_basis) : nullptr),
      ranking_({order_, order_}, rules.starvation),
      depth_(rules.depth),
      has_bursts_(!order_ && !rules.trials && !rules.sizing && rules.depth == std::numeric_limits<int>::max()),
      planner_(cluster),
      heads_(cluster, depth_),
      rest_(/*by_user=*/false, /*merges=*/!order_) {
  if (rules.trials) trials_.emplace(cluster, *rules.trials, planner_);
  if (rules.sizing) sized_.emplace(*std::move(rules.sizing), planner_);
}

void Conservative::on_arrival(const JobRequest& job, const Dispatcher& dispatcher) {
  if (trials_ && trials_->is_stopping()) return;  // It has kept its place.
  world_ = &dispatcher;
  pools_ = &dispatcher.machine().pools();
  terms_ = dispatcher.terms();
  has_bursts_ = has_bursts_ && !terms_.has_limits && !terms_.has_tiers;
  const Estimate expected = predictor_->predict(job, dispatcher.now());
  if (sized_) return sized_->on_arrival(job, expected, dispatcher);
  if (!has_bursts_) return void(rest_.push(job, {expected}, 0, std::nullopt, cluster_, dispatcher.limits_of(job)));
  const Seconds estimate = expected.run_time;
  Demand demand(job, cluster_);
  const Planned* last = !unplanned_.empty() ? &unplanned_.back() : queue_.empty() ? nullptr : &queue_.back();
  const bool is_alike = last != nullptr && !demand.spans_classes() && estimate == last->estimate &&
                        job.limit == last->job->limit && demand == *last->burst;
  unplanned_.push_back({&job, is_alike ? last->burst : std::make_shared<Demand>(std::move(demand)), estimate, {}});
}

void Conservative::on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) {
  planner_.on_finish(job, dispatcher.now());
  predictor_->on_finish(job, ending, dispatcher.now());
  if (sized_) sized_->on_finish(job, ending, dispatcher);
  room_was_freed_ = true;
  if (!trials_) return;
  trials_->on_finish(job, dispatcher.now());
  if (!trials_->is_stopping()) forget(job.request->id);
}

void Conservative::on_start(const RunningJob& job) {
  planner_.on_start(job, predictor_->predict(*job.asked, job.start).run_time * job.time_factor);
  tell_of_start(job);
}

void Conservative::on_delayed_start(const RunningJob& job) {
  planner_.on_delayed_start(job);
  if (trials_) trials_->on_delayed_start(job);
}

void Conservative::schedule(Dispatcher& dispatcher) {
  now_ = dispatcher.now();
  planner_.begin_pass(dispatcher);
  plan_is_broken_ = planner_.correct_plan() || plan_is_broken_;
  if (trials_) review_trials(dispatcher);
  // A suspension breaks the plan at every pass, so no start would ever find an overdue job in its place.
  if (plan_is_broken_ && terms_.preempts) planner_.extend_overdue();
  if (plan_is_broken_) plan_again();
  name_nodes_if_needed();
  ranking_.begin_pass(rest_, dispatcher);
  if (sized_ && is_ruled()) queue_flexible(dispatcher);
  if (terms_.has_tiers) withdraw_lower_tiers(dispatcher);
  if (terms_.has_limits) withdraw_held(dispatcher);
  if (order_ || is_ruled()) sort_queue();
  if (std::exchange(room_was_freed_, false)) compress();
  if (sized_) queue_flexible(dispatcher);
  if (!start_due_jobs(dispatcher)) {
    // A program has outlived its limit, or a search has taken other nodes than were planned.
    planner_.extend_overdue();
    plan_again();
    plan_is_broken_ = !start_due_jobs(dispatcher);
  }
  if (terms_.preempts && preempts(dispatcher)) return;
  if (!rest_.empty() && rest_.narrowest() <= dispatcher.machine().usable_cores(terms_.island)) fill_gaps(dispatcher);
  if (trials_) begin_trials(dispatcher);
  if (sized_) sized_->sizing.tell(&SizeRule::resize, dispatcher);
  // Those starts may have reached a limit.
  if (terms_.has_limits && withdraw_held(dispatcher)) schedule(dispatcher);
}

std::optional<WaitReason> Conservative::why_waiting(const JobRequest& /*job*/, bool fits) const {
  return fits ? std::optional(WaitReason{"it fitted, but would have delayed another job's reservation"}) : std::nullopt;
}

void Conservative::explain(const JobRequest& job, const Dispatcher& /*dispatcher*/, nlohmann::json& facts) {
  if (sized_) sized_->sizing.tell(&SizeRule::explain, job, facts);
}

/// Each arrival gets its size, and where it can its reservation, before the next.
void Conservative::queue_flexible(const Dispatcher& dispatcher) {
  const auto prepare = [&](const Sized& largest) {
    planner_.on_arrival(largest.job, largest.demand);
    name_nodes_if_needed();
  };
  while (const auto next = sized_->take_arrival(dispatcher, prepare)) {
    const auto [job, estimate] = *next;
    rest_.push(*job, {estimate}, 0, std::nullopt, cluster_, dispatcher.limits_of(*job));
    if (!is_ruled()) plan_arrivals();
  }
}

const RunningJob& Conservative::carry_out(const JobRequest& job, Decision decision, Dispatcher& dispatcher) {
  const RunningJob& running =
      sized_ ? sized_->carry_out(job, std::move(decision), dispatcher) : dispatcher.carry_out(job, decision);
  tell_of_start(running);
  return running;
}

void Conservative::tell_of_start(const RunningJob& job) {
  predictor_->on_start(job);
  if (sized_) sized_->on_start(job, *world_);
}

/// False if its place is taken.
bool Conservative::start(const Inquiry& asked, const Reservation& held, Dispatcher& dispatcher) {
  const Decision decision{{held.grant, held.nodes}, asked.estimate};
  const Machine& machine = dispatcher.machine();
  if (!machine.allows(asked.job, decision.allocation) || !machine.has_power(asked.job, held.grant)) return false;
  if (const auto wider = sized_ ? sized_->widen(asked, held, dispatcher) : std::nullopt) {
    const auto& [job, estimate, place] = *wider;
    planner_.on_start(carry_out(job, {{place.grant, place.nodes}, estimate}, dispatcher), estimate, &place);
  } else {
    planner_.on_start(carry_out(asked.job, decision, dispatcher), asked.estimate, &held);
  }
  return true;
}

bool Conservative::is_due(const Planned& planned, const Dispatcher& dispatcher) const {
  return planned.reservation.start <= now_ && planned.job != nullptr && !planned.tried_until &&
         !(terms_.has_limits && dispatcher.is_held(*planned.job));
}

/// Each that starts leaves a reservation to another job. False at the first that finds its place taken.
bool Conservative::start_due_jobs(Dispatcher& dispatcher) {
  Seconds next_start = kNever;
  bool is_as_planned = true;
  for (bool looks_again = true; looks_again;) {
    is_ruled() ? plan_by_pools(dispatcher) : plan_arrivals();
    bool started = false;
    for (Planned& planned : queue_) {
      while (is_as_planned && is_due(planned, dispatcher)) {
        is_as_planned = start(planned.inquiry(), planned.reservation, dispatcher);
        if (is_as_planned) leave(planned);
        started = started || is_as_planned;
      }
      if (planned.reservation.start > now_) next_start = std::min(next_start, planned.reservation.start);
    }
    if (started) drop_those_gone();
    if (terms_.has_limits && is_as_planned && withdraw_held(dispatcher)) {
      room_was_freed_ = false;
      sort_queue();
      compress();
      started = true;
    }
    looks_again = started && is_as_planned && !rest_.empty();
  }
  if (next_start < kNever) dispatcher.wake_at(next_start);
  return is_as_planned;
}

void Conservative::leave(Planned& planned) {
  if (is_ruled()) rest_.hold(planned.place, false);
  planned.advance();
}

/// Starts the cohort's oldest job if it delays no reservation.
bool Conservative::start_in_gap(Cohort& cohort, Dispatcher& dispatcher) {
  const Inquiry asked{*cohort.oldest, *cohort.demand, cohort.estimate.run_time};
  if (asked.job.cores > dispatcher.machine().usable_cores(terms_.island) || dispatcher.is_held(asked.job)) return false;
  planner_.on_arrival(asked.job, asked.demand);
  name_nodes_if_needed();
  const Reservation found = planner_.earliest(asked, now_);
  if (found.start > now_) return false;
  planner_.hold(asked.job, found);
  const bool has_started = start(asked, found, dispatcher);
  has_started ? void(rest_.pop(cohort)) : planner_.release(asked.job, found);
  return has_started;
}

/// A job beyond the depth must end before the first reservation that leaves it too few cores.
void Conservative::fill_gaps(Dispatcher& dispatcher) {
  const Machine& machine = dispatcher.machine();

  const auto left = map_to_vector(queue_, [&](const Planned& planned) {
    return std::pair(planned.reservation.start, planner_.free_cores_at(planned.reservation.start));
  });
  const auto add_candidates = [&](std::int64_t tier, const WaitingQueue::Group& group) {
    Seconds until = kNever;
    for (const auto& [time, cores] : left) until = cores < group.demand.cores() ? std::min(until, time) : until;
    const Seconds ceiling = (until - now_ + 1) / cluster_.duration(1, cluster_.by_speed().front());  // 1 for rounding.
    // A calendar and a cap go by limits, and not by estimates.
    if (!order_ && !is_ruled() && machine.calendar().empty() && machine.power() == nullptr)
      return candidates_.add(group, ceiling);
    group.cohorts.for_each(0, ceiling, [&](Cohort& one) {
      if (!terms_.has_tiers || tier_of(*one.oldest) == tier) candidates_.add(ranking_.rank(kBackfillOrder, one));
    });
  };
  for (const std::int64_t tier : terms_.has_tiers ? tiers_of(rest_, *pools_) : decltype(tiers_of(rest_, *pools_)){0}) {
    candidates_.clear();
    rest_.for_each_group(machine.usable_cores(terms_.island), [&](const auto& group) { add_candidates(tier, group); });
    candidates_.try_each(rest_, ranking_, machine, terms_.island,
                         [&](Cohort& cohort) { return start_in_gap(cohort, dispatcher); });
  }
}

std::unique_ptr<Policy> make_conservative(const Cluster& cluster, BackfillingRules rules) {
  if (rules.depth == 0) return make_backfilling(cluster, std::move(rules));  // With no reservations they are alike.
  return std::make_unique<Conservative>(cluster, std::move(rules));
}

}  // namespace egret
