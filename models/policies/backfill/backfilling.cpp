#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/policies/backfill/backfilling_policy.hpp"

namespace egret {
namespace {

/// In a deep queue, a rule that is not strict is shown no more jobs in a pass once it has refused so many.
constexpr int kMostRefusals = 64;

}  // namespace

Backfilling::Backfilling(const Cluster& cluster, BackfillingRules rules, Ranking::Priorities priorities,
                         std::shared_ptr<BackfillRule> rule)
    : cluster_(cluster),
      ranking_(std::move(priorities), rules.starvation),
      rule_(std::move(rule)),
      predictor_(std::move(rules.predictor)),
      depth_(rules.depth),
      is_strict_(rule_->is_strict()),
      revises_(predictor_ && predictor_->revises()),
      is_kept_in_order_(ranking_.basis() == OrderBasis::kRequest && !revises_ && !rules.trials),
      has_bounds_(!is_kept_in_order_ && ranking_.has_bounds() && !rules.sizing && !(rules.trials && is_strict_)),
      queue_(revises_, ranking_.basis() != OrderBasis::kAnything && !rules.head_choice.choose, rules.class_order),
      chosen_(std::move(rules.head_choice)),
      heads_(cluster, depth_),
      planner_(cluster) {
  if (rules.trials) trials_.emplace(cluster, *rules.trials);
  if (rules.sizing) sized_.emplace(*std::move(rules.sizing), std::move(rules.class_order), planner_);
}

void Backfilling::on_arrival(const JobRequest& job, const Dispatcher& dispatcher) {
  if (machine_ == nullptr) {
    world_ = &dispatcher;
    machine_ = &dispatcher.machine();
    terms_ = dispatcher.terms();
  }
  const Seconds survived = trials_ ? trials_->survived(job) : 0;
  const Forecast expected = forecast(job, dispatcher.now(), survived);
  const void* const limits = terms_.has_limits ? dispatcher.limits_of(job) : nullptr;
  Cohort& cohort = sized_ ? queue_flexible(job, expected, survived, limits)
                          : queue_.push(job, expected, survived, returning_, cluster_, limits);
  planner_.on_arrival(job, *cohort.demand);
  ranking_.weigh(cohort);
  keep_in_order(cohort);
}

void Backfilling::on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) {
  planner_.on_finish(job, dispatcher.now());
  rule_->on_finish(job, ending);
  if (sized_) sized_->sizing.tell(&SizeRule::on_finish, job, ending, dispatcher);
  if (predictor_) predictor_->on_finish(job, ending, dispatcher.now());
  if (const auto place = trials_ ? trials_->on_finish(job, dispatcher.now(), returning_.has_value()) : std::nullopt)
    queue_.hold(*place, false);
  if (revises_) news_.on_finish(job, !returning_);
}

void Backfilling::on_start(const RunningJob& job) {
  const Estimate estimate = forecast(*job.asked, job.start, 0).whole;
  tell_of_start(job, estimate);
  planner_.on_start(job, is_strict_ ? estimate.run_time * job.time_factor : job.request->limit);
  rule_->on_start(job, estimate);
}

void Backfilling::on_delayed_start(const RunningJob& job) {
  planner_.on_delayed_start(job);
  rule_->on_delayed_start(job);
  if (trials_) trials_->on_delayed_start(job);
}

void Backfilling::schedule(Dispatcher& dispatcher) {
  dispatcher_ = &dispatcher;
  chosen_.begin_pass(queue_, dispatcher);
  if (revises_ && queue_.empty()) news_.take(dispatcher.now(), [](NameId /*user*/) {});
  if (trials_ && trials_->next_end() <= dispatcher.now()) review_trials();
  if (some_job_may_start()) terms_.are_plain() ? pass() : pass_by_pools();
  if (sized_) sized_->sizing.tell(&SizeRule::resize, dispatcher);
  if (trials_ && trials_->next_end() < kNever) dispatcher.wake_at(trials_->next_end());
}

std::optional<WaitReason> Backfilling::why_waiting(const JobRequest& job, bool fits) const {
  const Heads::Head* const head = heads_.before(job, machine_->pools());
  const JobRequest* const blocked = head != nullptr ? head->job : blocked_;
  if (!fits || blocked == nullptr) return std::nullopt;
  if (blocked->id == job.id && sized_ && sized_->sizing.sizes_of(job, *world_) != nullptr)
    return WaitReason{"it fitted, but the policy waited for a larger size"};
  if (blocked->id == job.id) return WaitReason{"it fitted, but the policy waited for a thriftier node class"};
  if (depth_ == 0) return WaitReason{"it fitted, but was held back while a job ahead of it waited", blocked};
  return WaitReason{is_strict_ ? "it fitted, but would have delayed the reservation of a job ahead of it"
                               : "it fitted, but the policy judged that it would delay others too much",
                    blocked};
}

void Backfilling::explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) {
  if (predictor_) predictor_->explain(job, dispatcher.now(), facts);
  if (sized_) sized_->sizing.tell(&SizeRule::explain, job, facts);
  if (!trials_) return;
  facts["started"] = starting_->is_on_trial ? fmt::format("on a trial of {} s", starting_->trial.length) : "whole";
  if (starting_->survived > 0) facts["longest trial outlasted before (s)"] = starting_->survived;
}

bool Backfilling::some_job_may_start() const {
  return !queue_.empty() && (queue_.narrowest() <= usable_cores() || terms_.preempts);
}

bool Backfilling::is_held(const Cohort& cohort) const {
  if (cohort.limits == nullptr) return false;
  if (cohort.sizes == nullptr) return dispatcher_->is_held(*cohort.oldest);
  return dispatcher_->is_held(dispatcher_->in_size(*cohort.oldest, cohort.sizes->least));
}

Cohort& Backfilling::queue_flexible(const JobRequest& job, const Forecast& expected, Seconds survived,
                                    const void* limits) {
  sized_->sizing.tell(&SizeRule::on_arrival, job, expected.whole, *world_);
  const Sizes* const sizes = sized_->sizing.sizes_of(job, *world_);
  if (sizes == nullptr) return queue_.push(job, expected, survived, returning_, cluster_, limits);
  const Sized largest = Sizing::in_size(job, sized_->sizing.most_of(*sizes), *world_);
  planner_.on_arrival(largest.job, largest.demand);
  const JobRequest least = world_->in_size(job, sizes->least);
  return queue_.push(job, expected, survived, returning_, cluster_, limits, sizes, &least);
}

void Backfilling::begin_pass() {
  now_ = dispatcher_->now();
  planner_.begin_pass(*dispatcher_);
  if (sized_) sized_->begin_pass(*dispatcher_);
  if (revises_) revise_estimates();
  ranking_.begin_pass(queue_, *dispatcher_);
  if (trials_) ranking_.limit_trials(trials_->largest_stake());
}

/// Where all jobs have the same nodes and terms, there is one head, and the queue's index finds it.
[[gnu::always_inline]] inline void Backfilling::pass() {
  begin_pass();
  const Cohort* const head = start_in_queue_order();
  blocked_ = head != nullptr ? head->oldest : nullptr;
  if (head == nullptr || depth_ == 0 || !find_groups_with_room()) return;
  protect(*head);
  if (depth_ > 1 && find_candidates()) reserve_deeper();
  if (has_bounds_ && queue_.is_deep()) return backfill_best_first();
  if (find_candidates()) backfill();
}

/// A start changes the queue, so the search begins again after each, and passes over the jobs that it has tried.
void Backfilling::backfill_best_first() {
  std::optional<RankedJob> tried;
  for (int refusals = 0; find_groups_with_room();) {
    best_first_.begin(kBackfillOrder);
    for_each_ceiling([&](const Group& group, Seconds ceiling) { best_first_.add(group, ceiling); });
    while (true) {
      const RankedJob next = best_first_.pop();
      if (next.cohort == nullptr) return;
      if (tried && !(next < *tried)) continue;
      tried = next;
      if (start_beside_head(*next.cohort)) break;
      if (!is_strict_ && ++refusals == kMostRefusals) return;
    }
  }
}

void Backfilling::backfill() {
  heap_.try_each(queue_, ranking_, *machine_, terms_.island,
                 [this](Cohort& cohort) { return !is_held(cohort) && start_beside_head(cohort); });
}

void Backfilling::add_follower(const RankedJob& job) {
  if (job.ticket == job.cohort->last) return;
  const Ticket follower = queue_.follower(job.ticket);
  heap_.add(ranking_.rank(kQueueOrder, *job.cohort, queue_.job(follower), follower));
}

void Backfilling::protect(const Cohort& head, bool is_first) {
  ranking_.in_attempt(kQueueOrder, head, [&](const Cohort& attempt) {
    const auto reserve = [&](const Cohort& sized) {
      is_first ? planner_.protect(inquiry(sized)) : planner_.protect_too(inquiry(sized));
      is_first ? rule_->set_head(sized, queue_, *dispatcher_) : rule_->add_head(sized, queue_, *dispatcher_);
    };
    attempt.sizes == nullptr ? reserve(attempt) : reserve(sized_->to_wait_for(attempt));
    return true;
  });
}

[[gnu::always_inline]] inline Forecast Backfilling::forecast(const JobRequest& job, Seconds now,
                                                             Seconds survived) const {
  if (trials_) return trials_->forecast(predictor_.get(), job, now, survived);
  return {predictor_ ? predictor_->predict(job, now) : Estimate::of(job, job.limit)};
}

void Backfilling::estimate_again(Cohort& cohort) const {
  const Forecast revised = forecast(*cohort.oldest, now_, cohort.survived);
  cohort.estimate = revised.whole;
  cohort.trial = revised.trial;
  ranking_.weigh(cohort);
}

[[gnu::always_inline]] inline void Backfilling::keep_in_order(Cohort& cohort) const {
  if (has_bounds_) return WaitingQueue::note_change(cohort);
  if (!is_kept_in_order_ || ranking_.is_by_arrival()) return;
  WaitingQueue::set_scores(cohort,
                           {ranking_.rank(kQueueOrder, cohort).score, ranking_.rank(kBackfillOrder, cohort).score});
}

[[gnu::always_inline]] inline void Backfilling::revise_estimates() {
  news_.take(now_, [&](NameId user) {
    queue_.for_each_of(user, [&](Cohort& cohort) {
      estimate_again(cohort);
      keep_in_order(cohort);
    });
  });
}

/// Valid until the next one.
Inquiry Backfilling::inquiry(const Cohort& cohort) {
  const bool is_narrowed = cohort.homes != cohort.demand->homes();
  if (is_narrowed) narrowed_ = cohort.demand->within_homes(cohort.homes);
  return {cohort.request(), is_narrowed ? narrowed_ : *cohort.demand, planned_time(cohort, is_strict_)};
}

[[gnu::always_inline]] inline Cohort& Backfilling::first_in_queue_order() {
  if (has_bounds_ && queue_.is_deep()) {
    best_first_.begin(kQueueOrder);
    queue_.for_each_group(cluster_.core_count(), [&](const Group& group) { best_first_.add(group, kNever); });
    return *best_first_.pop().cohort;
  }
  if (!is_kept_in_order_) return ranking_.first_of(queue_);
  RankedJob best = ranking_.rank(kQueueOrder, queue_.oldest());
  if (best.score == Ranking::kByArrival) return *best.cohort;
  queue_.for_each_group(cluster_.core_count(),
                        [&](const Group& group) { best = std::max(best, group.cohorts.first(kQueueOrder, kNever)); });
  return *best.cohort;
}

/// Starts the cohort's oldest job in this attempt, in the place just found. Always true.
bool Backfilling::start(Cohort& cohort, const Cohort& attempt) {
  starting_ = &attempt;
  decision_.estimate = cohort.estimate.run_time;
  decision_.molded = attempt.sized;
  const RunningJob& job = dispatcher_->carry_out(*cohort.oldest, decision_);
  tell_of_start(job, cohort.estimate);
  count_on(job, attempt);
  chosen_.forget(cohort);
  if (queue_.pop(cohort)) keep_in_order(cohort);
  return true;
}

[[gnu::always_inline]] inline void Backfilling::tell_of_start(const RunningJob& job, const Estimate& estimate) {
  if (predictor_) predictor_->on_start(job);
  if (revises_) news_.on_start(job, estimate.run_time);
  if (sized_) sized_->sizing.tell(&SizeRule::on_start, job, estimate, *world_);
}

void Backfilling::count_on(const RunningJob& job, const Cohort& attempt) {
  if (trials_) queue_.hold(attempt.first, attempt.is_on_trial);
  if (attempt.is_on_trial) {
    trials_->begin(job, attempt);
    ranking_.limit_trials(trials_->largest_stake());
    planner_.on_trial(job, attempt.limit());
    rule_->on_trial(job, attempt.trial);
  } else {
    planner_.on_start(job, planned_time(attempt, is_strict_));
    rule_->on_start(job, attempt.estimate);
  }
}

/// The queue must not be empty.
Cohort& Backfilling::next_head() {
  if (!chosen_.chooses()) return first_in_queue_order();
  return *chosen_.next(queue_, *dispatcher_, [](const Cohort& /*cohort*/) { return true; });
}

/// Returns the blocked head, or null if no waiting job could be backfilled anyway.
Cohort* Backfilling::start_in_queue_order() {
  while (some_job_may_start()) {
    Cohort& head = next_head();
    const auto fits = [&](const Cohort& sized) { return planner_.fit(inquiry(sized), decision_.allocation); };
    const auto starts = [&](const Cohort& attempt) { return start_if(head, attempt, /*is_behind_head=*/false, fits); };
    if (head.demand->cores() > usable_cores() || !ranking_.in_attempt(kQueueOrder, head, starts)) return &head;
  }
  return nullptr;
}

/// Starts the cohort's oldest job if the rule admits it to a place that delays no later reservation.
bool Backfilling::start_beside_head(Cohort& cohort) {
  Allocation& place = decision_.allocation;
  const auto finds_place = [&](const Cohort& sized) {
    const auto admits = [&](bool is_safe) { return rule_->admits(sized, place, is_safe); };
    return planner_.fit_beside_head(inquiry(sized), is_strict_, place, admits);
  };
  return cohort.demand->cores() <= usable_cores() && ranking_.in_either_attempt(cohort, [&](const Cohort& attempt) {
    return start_if(cohort, attempt, /*is_behind_head=*/true, finds_place);
  });
}

/// Goes down the queue, starting or reserving for each job, until `depth` jobs hold reservations.
void Backfilling::reserve_deeper(bool starts) {
  planner_.plan_afresh();
  heap_.clear();
  queue_.for_each_unordered([&](Cohort& cohort) { heap_.add(ranking_.rank(kQueueOrder, cohort)); });
  for (int reserved = 0; reserved < depth_ && !heap_.empty() && (!starts || some_job_may_start());) {
    const RankedJob next = heap_.pop();
    Cohort& cohort = *next.cohort;
    add_follower(next);
    if (starts && next.ticket == cohort.first && start_beside_head(cohort)) continue;
    Reservation reservation;
    planner_.move_up(inquiry(cohort.sizes == nullptr ? cohort : sized_->to_wait_for(cohort)), now_, reservation);
    ++reserved;
  }
}

bool Backfilling::find_groups_with_room() {
  groups_.clear();
  queue_.for_each_group(usable_cores(), [&](const Group& group) {
    if (planner_.has_room(group.demand)) groups_.push_back(&group);
  });
  return !groups_.empty();
}

/// See Candidates::add(). A calendar goes by limits, and not by estimates.
[[gnu::always_inline]] inline bool Backfilling::tries_by_group() const {
  return is_kept_in_order_ && is_strict_ && !sized_ && (!predictor_ || machine_->calendar().empty());
}

/// Fills the heap with the jobs that may be able to start beside the head's reservation.
[[gnu::always_inline]] inline bool Backfilling::find_candidates() {
  heap_.clear();
  for_each_ceiling([&](const Group& group, Seconds ceiling) {
    if (tries_by_group()) return heap_.add(group, ceiling);
    group.cohorts.for_each(0, revises_ || trials_ ? kNever : ceiling, [&](Cohort& cohort) {
      if (cohort.shortest_attempt() <= ceiling) heap_.add(ranking_.rank(kBackfillOrder, cohort));
    });
  });
  return !heap_.empty();
}

std::unique_ptr<Policy> make_backfilling(const Cluster& cluster, BackfillingRules rules) {
  const auto by = [&](QueueOrder& order, OrderBound& bound) {
    return order ? std::make_shared<OrderPriority>(std::move(order), rules.order_basis, std::move(bound)) : nullptr;
  };
  Ranking::Priorities priorities{by(rules.queue_order, rules.bounds[kQueueOrder]),
                                 by(rules.backfill_order, rules.bounds[kBackfillOrder])};
  std::shared_ptr<BackfillRule> rule = rules.rule ? std::move(rules.rule) : std::make_shared<BackfillRule>();
  if (rules.priority) priorities.fill(rules.priority);
  return std::make_unique<Backfilling>(cluster, std::move(rules), std::move(priorities), std::move(rule));
}

}  // namespace egret
