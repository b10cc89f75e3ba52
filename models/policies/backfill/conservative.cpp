#include <algorithm>
#include <deque>
#include <utility>

#include "models/core/containers.hpp"
#include "models/planner/planner.hpp"
#include "models/policies/backfill/heads.hpp"
#include "models/policies/backfill/planned_jobs.hpp"
#include "models/policies/backfill/sized_reservations.hpp"
#include "models/policies/backfill/trials.hpp"

namespace egret {
namespace {

class Conservative final : public Policy {
 public:
  Conservative(const Cluster& cluster, BackfillingRules rules)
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

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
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

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    planner_.on_finish(job, dispatcher.now());
    predictor_->on_finish(job, ending, dispatcher.now());
    if (sized_) sized_->on_finish(job, ending, dispatcher);
    room_was_freed_ = true;
    if (!trials_) return;
    trials_->on_finish(job, dispatcher.now());
    if (!trials_->is_stopping()) forget(job.request->id);
  }

  void on_start(const RunningJob& job) override {
    planner_.on_start(job, predictor_->predict(*job.asked, job.start).run_time * job.time_factor);
    tell_of_start(job);
  }

  void on_delayed_start(const RunningJob& job) override {
    planner_.on_delayed_start(job);
    if (trials_) trials_->on_delayed_start(job);
  }

  void on_machine_change() override { plan_is_broken_ = true; }

  void schedule(Dispatcher& dispatcher) override {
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

  bool asks_site() const override { return true; }

  std::optional<WaitReason> why_waiting(const JobRequest& /*job*/, bool fits) const override {
    return fits ? std::optional(WaitReason{"it fitted, but would have delayed another job's reservation"})
                : std::nullopt;
  }

  void explain(const JobRequest& job, const Dispatcher& /*dispatcher*/, nlohmann::json& facts) override {
    if (sized_) sized_->sizing.tell(&SizeRule::explain, job, facts);
  }

 private:
  /// Whether the site has a say in who holds a reservation.
  bool is_ruled() const { return !has_bursts_ && !terms_.are_plain(); }
  std::int64_t tier_of(const JobRequest& job) const { return pools_->of(job).tier; }

  void reserve(Planned& planned, Seconds from) {
    planner_.move_up(planned.inquiry(), std::max(from, planned.tried_until.value_or(from)), planned.reservation);
  }

  /// Each arrival gets its size, and where it can its reservation, before the next.
  void queue_flexible(const Dispatcher& dispatcher) {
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

  const RunningJob& carry_out(const JobRequest& job, Decision decision, Dispatcher& dispatcher) {
    const RunningJob& running =
        sized_ ? sized_->carry_out(job, std::move(decision), dispatcher) : dispatcher.carry_out(job, decision);
    tell_of_start(running);
    return running;
  }

  void tell_of_start(const RunningJob& job) {
    predictor_->on_start(job);
    if (sized_) sized_->on_start(job, *world_);
  }

  void sort_queue() {
    std::ranges::sort(queue_, {}, [&](const Planned& planned) {
      Cohort alone{.oldest = planned.job, .estimate = Estimate::of(*planned.job, planned.estimate)};
      return std::tuple(-tier_of(*planned.job), -ranking_.rank(kQueueOrder, alone).score, planned.place,
                        planned.job->submit, planned.job->id);
    });
  }

  /// Each job in turn takes its earliest fit. Where cores are counted, a job like the one before it can beat that one's
  /// fit only by using its own reservation. So its search starts late, and is not needed at all if both held the same
  /// one and that one stayed.
  void compress() {
    if (has_bursts_ && !terms_.preempts) couple_bursts();
    const Planned* previous = nullptr;
    bool previous_stayed = false;
    for (Planned& planned : queue_) {
      if (planned.train) {
        planned.move_train_up(planner_, now_);
        previous = nullptr;
        continue;
      }
      const Reservation& held = planned.reservation;
      const Seconds start = held.start;
      if (names_nodes_ || previous == nullptr || previous->burst != planned.burst || start == kNever) {
        reserve(planned, now_);
      } else if (!previous_stayed || previous->reservation.start != start ||
                 previous->reservation.grant != held.grant) {
        reserve(planned, std::max(now_, std::min(previous->reservation.start,
                                                 cluster_.grid().snap(start - (held.end - start)))));
      }
      previous = &planned;
      previous_stayed = held.start == start;
    }
  }

  void couple_bursts() {
    Planned* leader = nullptr;
    for (Planned& planned : queue_) {
      if (leader != nullptr && leader->burst == planned.burst && planner_.plans_waves(*planned.burst) &&
          leader->couple(planned)) {
        planned.job = nullptr;
      } else {
        leader = &planned;
      }
    }
    drop_those_gone();
  }

  void drop_those_gone() {
    std::erase_if(queue_, [](const Planned& planned) { return planned.job == nullptr; });
  }

  /// A burst at the back of the queue reserves only as far as the other jobs' reservations reach. The rest of it can be
  /// in nobody's way until another job arrives, so a long array costs no more than a short one. Counted in one class,
  /// this changes no start.
  void plan_arrivals() {
    std::optional<Seconds> horizon;
    while (!rest_.empty() && std::ssize(queue_) + std::ssize(unplanned_) < depth_) {
      Cohort& next = ranking_.first_of(rest_);
      unplanned_.push_back({next.oldest, std::make_shared<Demand>(*next.demand), next.estimate.run_time, {}});
      rest_.pop(next);
    }
    for (; !unplanned_.empty(); unplanned_.pop_front()) {
      const auto& burst = unplanned_.back().burst;
      if (!queue_.empty() && queue_.back().burst == burst && (names_nodes_ || burst->classes().size() == 1)) {
        if (!horizon) horizon = last_end_before(*burst);
        if (const Seconds start = queue_.back().last_wave().start; start > now_ && start >= *horizon) return;
      }
      // The planner hears of the job only now, so that it cannot change how an earlier one is planned.
      planner_.on_arrival(*unplanned_.front().job, *unplanned_.front().burst);
      name_nodes_if_needed();
      reserve(queue_.emplace_back(std::move(unplanned_.front())), now_);
    }
  }

  /// Gives reservations tier by tier, to the jobs that no limit holds and that have a node within the depth. It stops
  /// at one that can start, since that may bring others to a limit.
  void plan_by_pools(const Dispatcher& dispatcher) {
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
  bool withdraw(const Dispatcher& dispatcher, Test test) {
    const auto is_withdrawn = [&](const Planned& planned) {
      if (planned.tried_until || !test(*planned.job)) return false;
      const JobRequest& job = *planned.job;
      planner_.release(job, planned.reservation);
      rest_.push(job, {Estimate::of(job, planned.estimate)}, 0, planned.place, cluster_, dispatcher.limits_of(job));
      return true;
    };
    return std::erase_if(queue_, is_withdrawn) > 0;
  }

  bool withdraw_held(const Dispatcher& dispatcher) {
    const bool has_any = withdraw(dispatcher, [&](const JobRequest& job) { return dispatcher.is_held(job); });
    room_was_freed_ = room_was_freed_ || has_any;
    return has_any;
  }

  /// A job reserves again, after each job of a higher tier that waits for any of its nodes.
  void withdraw_lower_tiers(const Dispatcher& dispatcher) {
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
  bool preempts(Dispatcher& dispatcher) {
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

  Seconds last_end_before(const Demand& burst) const {
    Seconds end = now_;
    for (const Planned& planned : queue_) {
      if (planned.burst.get() != &burst) end = std::max(end, planned.last_wave().end);
    }
    return end;
  }

  /// Begins a new plan, and returns the jobs by their starts in the old one.
  std::vector<Planned*> clear_plan() {
    planner_.plan_afresh();
    names_nodes_ = planner_.works_by_node();
    for (Planned& planned : std::exchange(queue_, {})) std::move(planned).uncouple_into(queue_);
    auto order = map_to_vector(queue_, [](Planned& planned) { return &planned; });
    std::ranges::stable_sort(order, {}, [](const Planned* planned) { return planned->reservation.start; });
    return order;
  }

  /// After a late start, a failure or an estimate that ran out, the jobs reserve again in their planned order.
  void plan_again() {
    for (Planned* planned : clear_plan()) {
      planned->reservation = {};
      reserve(*planned, now_);
    }
    plan_is_broken_ = false;
    room_was_freed_ = false;
  }

  /// Once a job has come for which counting is not exact, the reservations get nodes. They keep their times.
  void name_nodes_if_needed() {
    if (planner_.works_by_node() == names_nodes_) return;
    for (Planned* planned : clear_plan()) planner_.hold_by_node(planned->inquiry(), planned->reservation);
  }

  /// False if its place is taken.
  bool start(const Inquiry& asked, const Reservation& held, Dispatcher& dispatcher) {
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

  bool is_due(const Planned& planned, const Dispatcher& dispatcher) const {
    return planned.reservation.start <= now_ && planned.job != nullptr && !planned.tried_until &&
           !(terms_.has_limits && dispatcher.is_held(*planned.job));
  }

  /// Each that starts leaves a reservation to another job. False at the first that finds its place taken.
  bool start_due_jobs(Dispatcher& dispatcher) {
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

  void leave(Planned& planned) {
    if (is_ruled()) rest_.hold(planned.place, false);
    planned.advance();
  }

  /// Starts the cohort's oldest job if it delays no reservation.
  bool start_in_gap(Cohort& cohort, Dispatcher& dispatcher) {
    const Inquiry asked{*cohort.oldest, *cohort.demand, cohort.estimate.run_time};
    if (asked.job.cores > dispatcher.machine().usable_cores(terms_.island) || dispatcher.is_held(asked.job))
      return false;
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
  void fill_gaps(Dispatcher& dispatcher) {
    const Machine& machine = dispatcher.machine();

    const auto left = map_to_vector(queue_, [&](const Planned& planned) {
      return std::pair(planned.reservation.start, planner_.free_cores_at(planned.reservation.start));
    });
    const auto add_candidates = [&](std::int64_t tier, const WaitingQueue::Group& group) {
      Seconds until = kNever;
      for (const auto& [time, cores] : left) until = cores < group.demand.cores() ? std::min(until, time) : until;
      const Seconds ceiling =
          (until - now_ + 1) / cluster_.duration(1, cluster_.by_speed().front());  // 1 for rounding.
      // A calendar and a cap go by limits, and not by estimates.
      if (!order_ && !is_ruled() && machine.calendar().empty() && machine.power() == nullptr)
        return candidates_.add(group, ceiling);
      group.cohorts.for_each(0, ceiling, [&](Cohort& one) {
        if (!terms_.has_tiers || tier_of(*one.oldest) == tier) candidates_.add(ranking_.rank(kBackfillOrder, one));
      });
    };
    for (const std::int64_t tier :
         terms_.has_tiers ? tiers_of(rest_, *pools_) : decltype(tiers_of(rest_, *pools_)){0}) {
      candidates_.clear();
      rest_.for_each_group(machine.usable_cores(terms_.island),
                           [&](const auto& group) { add_candidates(tier, group); });
      candidates_.try_each(rest_, ranking_, machine, terms_.island,
                           [&](Cohort& cohort) { return start_in_gap(cohort, dispatcher); });
    }
  }

  /// Of jobs that hold a reservation.
  void begin_trials(Dispatcher& dispatcher) {
    for (Planned& planned : queue_) {
      auto gap = planned.tried_until ? std::nullopt
                                     : trials_->find_gap(planned.inquiry(), planned.reservation.start, dispatcher);
      if (!gap) continue;
      const RunningJob& job = carry_out(*planned.job, {*std::move(gap), planned.estimate}, dispatcher);
      planned.tried_until = trials_->begin(job, *planned.burst);
    }
    trials_->ask_for_pass(dispatcher);
  }

  /// A job keeps its reservation during its trial, and goes on if it delays no other.
  void review_trials(Dispatcher& dispatcher) {
    for (const RunningJob* job : trials_->take_due(now_)) {
      Planned& planned = *find(job->request->id);
      planned.tried_until.reset();
      planner_.release(*planned.job, planned.reservation);
      const bool goes_on = trials_->go_on(*job, planned.estimate, now_);
      planner_.hold(*planned.job, planned.reservation);
      goes_on ? forget(job->request->id) : trials_->stop(*job, dispatcher);
    }
  }

  std::vector<Planned>::iterator find(JobId job) {
    return std::ranges::find(queue_, job, [](const Planned& planned) { return planned.job->id; });
  }

  /// A job that was on trial needs its reservation no longer.
  void forget(JobId job) {
    const auto planned = find(job);
    if (planned == queue_.end()) return;
    planner_.release(*planned->job, planned->reservation);
    leave(*planned);
    queue_.erase(planned);
    room_was_freed_ = true;
  }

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

}  // namespace

std::unique_ptr<Policy> make_conservative(const Cluster& cluster, BackfillingRules rules) {
  if (rules.depth == 0) return make_backfilling(cluster, std::move(rules));  // With no reservations they are alike.
  return std::make_unique<Conservative>(cluster, std::move(rules));
}

}  // namespace egret
