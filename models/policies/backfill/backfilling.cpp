#include "models/policies/backfill/backfilling.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/planner/planner.hpp"
#include "models/policies/backfill/best_first.hpp"
#include "models/policies/backfill/heads.hpp"
#include "models/policies/backfill/ranking.hpp"
#include "models/policies/backfill/sized_cohorts.hpp"
#include "models/policies/backfill/trials.hpp"
#include "models/policies/backfill/user_news.hpp"

namespace egret {
namespace {

/// In a deep queue, a rule that is not strict is shown no more jobs in a pass once it has refused so many.
constexpr int kMostRefusals = 64;

class Backfilling final : public Policy {
 public:
  Backfilling(const Cluster& cluster, BackfillingRules rules, Ranking::Priorities priorities,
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

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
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

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    planner_.on_finish(job, dispatcher.now());
    rule_->on_finish(job, ending);
    if (sized_) sized_->sizing.tell(&SizeRule::on_finish, job, ending, dispatcher);
    if (predictor_) predictor_->on_finish(job, ending, dispatcher.now());
    if (const auto place = trials_ ? trials_->on_finish(job, dispatcher.now(), returning_.has_value()) : std::nullopt)
      queue_.hold(*place, false);
    if (revises_) news_.on_finish(job, !returning_);
  }

  void on_start(const RunningJob& job) override {
    const Estimate estimate = forecast(*job.asked, job.start, 0).whole;
    tell_of_start(job, estimate);
    planner_.on_start(job, is_strict_ ? estimate.run_time * job.time_factor : job.request->limit);
    rule_->on_start(job, estimate);
  }

  void on_delayed_start(const RunningJob& job) override {
    planner_.on_delayed_start(job);
    rule_->on_delayed_start(job);
    if (trials_) trials_->on_delayed_start(job);
  }

  void schedule(Dispatcher& dispatcher) override {
    dispatcher_ = &dispatcher;
    chosen_.begin_pass(queue_, dispatcher);
    if (revises_ && queue_.empty()) news_.take(dispatcher.now(), [](NameId /*user*/) {});
    if (trials_ && trials_->next_end() <= dispatcher.now()) review_trials();
    if (some_job_may_start()) terms_.are_plain() ? pass() : pass_by_pools();
    if (sized_) sized_->sizing.tell(&SizeRule::resize, dispatcher);
    if (trials_ && trials_->next_end() < kNever) dispatcher.wake_at(trials_->next_end());
  }

  bool asks_site() const override { return true; }

  std::optional<WaitReason> why_waiting(const JobRequest& job, bool fits) const override {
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

  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override {
    if (predictor_) predictor_->explain(job, dispatcher.now(), facts);
    if (sized_) sized_->sizing.tell(&SizeRule::explain, job, facts);
    if (!trials_) return;
    facts["started"] = starting_->is_on_trial ? fmt::format("on a trial of {} s", starting_->trial.length) : "whole";
    if (starting_->survived > 0) facts["longest trial outlasted before (s)"] = starting_->survived;
  }

 private:
  using Group = WaitingQueue::Group;

  int usable_cores() const { return machine_->usable_cores(terms_.island); }
  bool some_job_may_start() const {
    return !queue_.empty() && (queue_.narrowest() <= usable_cores() || terms_.preempts);
  }
  const Pool& pool_of(const Cohort& cohort) const { return machine_->pools().of(*cohort.oldest); }
  bool is_held(const Cohort& cohort) const {
    if (cohort.limits == nullptr) return false;
    if (cohort.sizes == nullptr) return dispatcher_->is_held(*cohort.oldest);
    return dispatcher_->is_held(dispatcher_->in_size(*cohort.oldest, cohort.sizes->least));
  }

  Cohort& queue_flexible(const JobRequest& job, const Forecast& expected, Seconds survived, const void* limits) {
    sized_->sizing.tell(&SizeRule::on_arrival, job, expected.whole, *world_);
    const Sizes* const sizes = sized_->sizing.sizes_of(job, *world_);
    if (sizes == nullptr) return queue_.push(job, expected, survived, returning_, cluster_, limits);
    const Sized largest = Sizing::in_size(job, sized_->sizing.most_of(*sizes), *world_);
    planner_.on_arrival(largest.job, largest.demand);
    const JobRequest least = world_->in_size(job, sizes->least);
    return queue_.push(job, expected, survived, returning_, cluster_, limits, sizes, &least);
  }

  /// Starts the cohort's oldest job in this attempt if `finds_place` for it, in some size that its rule allows.
  template <class Test>
  bool start_if(Cohort& cohort, const Cohort& attempt, bool is_behind_head, Test finds_place) {
    if (attempt.sizes == nullptr) return finds_place(attempt) && start(cohort, attempt);
    const Seconds not_before = is_behind_head ? planner_.shadow_time(attempt.demand->class_set()) : -kNever;
    const auto sized = sized_->to_start(attempt, not_before < kNever ? not_before : -kNever, finds_place);
    return sized && start(cohort, *sized);
  }

  void begin_pass() {
    now_ = dispatcher_->now();
    planner_.begin_pass(*dispatcher_);
    if (sized_) sized_->begin_pass(*dispatcher_);
    revise_estimates();
    ranking_.begin_pass(queue_, *dispatcher_);
    if (trials_) ranking_.limit_trials(trials_->largest_stake());
  }

  /// Where all jobs have the same nodes and terms, there is one head, and the queue's index finds it.
  void pass() {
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
  void backfill_best_first() {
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

  void backfill() {
    heap_.try_each(queue_, ranking_, *machine_, terms_.island,
                   [this](Cohort& cohort) { return !is_held(cohort) && start_beside_head(cohort); });
  }

  /// Tier by tier: first its heads, and then its other jobs beside all heads so far.
  void pass_by_pools() {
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
  bool find_heads(std::int64_t tier, bool starts) {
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
  bool start_among_heads(Cohort& cohort) {
    if (depth_ > 0 && !heads_.empty() && planner_.competes(*cohort.demand)) return start_beside_head(cohort);
    return ranking_.in_attempt(kQueueOrder, cohort, [&](const Cohort& attempt) {
      return start_if(cohort, attempt, /*is_behind_head=*/false, [&](const Cohort& sized) {
        const Inquiry asked = inquiry(sized);
        const Demand open = depth_ == 0 ? heads_.beside(asked.demand) : asked.demand;
        return planner_.fit({asked.job, open, asked.estimate}, decision_.allocation);
      });
    });
  }

  void add_follower(const RankedJob& job) {
    if (job.ticket == job.cohort->last) return;
    const Ticket follower = queue_.follower(job.ticket);
    heap_.add(ranking_.rank(kQueueOrder, *job.cohort, queue_.job(follower), follower));
  }

  void protect(const Cohort& head, bool is_first = true) {
    ranking_.in_attempt(kQueueOrder, head, [&](const Cohort& attempt) {
      const auto reserve = [&](const Cohort& sized) {
        is_first ? planner_.protect(inquiry(sized)) : planner_.protect_too(inquiry(sized));
        is_first ? rule_->set_head(sized, queue_, *dispatcher_) : rule_->add_head(sized, queue_, *dispatcher_);
      };
      attempt.sizes == nullptr ? reserve(attempt) : reserve(sized_->to_wait_for(attempt));
      return true;
    });
  }

  Forecast forecast(const JobRequest& job, Seconds now, Seconds survived) const {
    if (trials_) return trials_->forecast(predictor_.get(), job, now, survived);
    return {predictor_ ? predictor_->predict(job, now) : Estimate::of(job, job.limit)};
  }

  void estimate_again(Cohort& cohort) const {
    const Forecast revised = forecast(*cohort.oldest, now_, cohort.survived);
    cohort.estimate = revised.whole;
    cohort.trial = revised.trial;
    ranking_.weigh(cohort);
  }

  void keep_in_order(Cohort& cohort) const {
    if (has_bounds_) return WaitingQueue::note_change(cohort);
    if (!is_kept_in_order_ || ranking_.is_by_arrival()) return;
    WaitingQueue::set_scores(cohort,
                             {ranking_.rank(kQueueOrder, cohort).score, ranking_.rank(kBackfillOrder, cohort).score});
  }

  void revise_estimates() {
    news_.take(now_, [&](NameId user) {
      queue_.for_each_of(user, [&](Cohort& cohort) {
        estimate_again(cohort);
        keep_in_order(cohort);
      });
    });
  }

  /// Valid until the next one.
  Inquiry inquiry(const Cohort& cohort) {
    const bool is_narrowed = cohort.homes != cohort.demand->homes();
    if (is_narrowed) narrowed_ = cohort.demand->within_homes(cohort.homes);
    return {cohort.request(), is_narrowed ? narrowed_ : *cohort.demand, planned_time(cohort, is_strict_)};
  }

  Cohort& first_in_queue_order() {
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
  bool start(Cohort& cohort, const Cohort& attempt) {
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

  void tell_of_start(const RunningJob& job, const Estimate& estimate) {
    if (predictor_) predictor_->on_start(job);
    if (revises_) news_.on_start(job, estimate.run_time);
    if (sized_) sized_->sizing.tell(&SizeRule::on_start, job, estimate, *world_);
  }

  void count_on(const RunningJob& job, const Cohort& attempt) {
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
  Cohort& next_head() {
    if (!chosen_.chooses()) return first_in_queue_order();
    return *chosen_.next(queue_, *dispatcher_, [](const Cohort& /*cohort*/) { return true; });
  }

  /// Returns the blocked head, or null if no waiting job could be backfilled anyway.
  [[gnu::always_inline]] Cohort* start_in_queue_order() {
    while (some_job_may_start()) {
      Cohort& head = next_head();
      const auto fits = [&](const Cohort& sized) { return planner_.fit(inquiry(sized), decision_.allocation); };
      const auto starts = [&](const Cohort& attempt) {
        return start_if(head, attempt, /*is_behind_head=*/false, fits);
      };
      if (head.demand->cores() > usable_cores() || !ranking_.in_attempt(kQueueOrder, head, starts)) return &head;
    }
    return nullptr;
  }

  /// Starts the cohort's oldest job if the rule admits it to a place that delays no later reservation.
  bool start_beside_head(Cohort& cohort) {
    Allocation& place = decision_.allocation;
    const auto finds_place = [&](const Cohort& sized) {
      const auto admits = [&](bool is_safe) { return rule_->admits(sized, place, is_safe); };
      return planner_.fit_beside_head(inquiry(sized), place, admits);
    };
    return cohort.demand->cores() <= usable_cores() && ranking_.in_either_attempt(cohort, [&](const Cohort& attempt) {
      return start_if(cohort, attempt, /*is_behind_head=*/true, finds_place);
    });
  }

  /// Each job whose trial is over goes on if it would be started now, and otherwise returns to its place.
  void review_trials() {
    begin_pass();
    std::vector<Trials::Tried*>& over = trials_->end_those_due(now_);
    for (Trials::Tried* tried : over) estimate_again(tried->cohort);
    TrialReview review(over, ranking_, [this](const RunningJob& job, const Cohort& attempt) { go_on(job, attempt); });

    terms_.are_plain() ? review_beside_head(review) : review_beside_heads(review);
    for (const Trials::Tried* tried : over) {
      returning_ = tried->cohort.first;
      dispatcher_->stop(*tried->job);
      returning_.reset();
    }
  }

  void review_beside_head(TrialReview& review) {
    start_in_queue_order();
    Cohort* const head = queue_.empty() ? nullptr : &next_head();
    review.keep_unless(
        [&](const Trials::Tried& tried) { return head != nullptr && tried.rank < ranking_.rank(kQueueOrder, *head); });
    if (review.is_over() || depth_ == 0) return;
    protect(*head);
    if (depth_ > 1) reserve_deeper(/*starts=*/false);
    review.keep_those_that_backfill({now_, *machine_, queue_, planner_, *rule_});
  }

  void review_beside_heads(TrialReview& review) {
    const auto find_all_heads = [&](bool starts) {
      heads_.clear();
      for (const std::int64_t tier : tiers_of(queue_, machine_->pools())) {
        if (!find_heads(tier, starts)) return;
      }
    };
    find_all_heads(/*starts=*/true);
    find_all_heads(/*starts=*/false);
    review.keep_unless([&](const Trials::Tried& tried) {
      const Heads::Head* const head = heads_.before(*tried.cohort.oldest, machine_->pools());
      return head != nullptr && std::pair(pool_of(tried.cohort).tier, tried.rank) <
                                    std::pair(machine_->pools().of(*head->job).tier, head->rank);
    });
    if (review.is_over() || depth_ == 0) return;
    find_all_heads(/*starts=*/false);
    review.keep_those_that_backfill({now_, *machine_, queue_, planner_, *rule_});
  }

  /// The job keeps its cores after a trial, and counts as if it had been stopped and started in this attempt.
  void go_on(const RunningJob& job, const Cohort& attempt) {
    planner_.on_finish(job, now_);
    rule_->on_finish(job, {.run_time = attempt.survived, .interrupted = true});
    count_on(job, attempt);
  }

  /// Goes down the queue, starting or reserving for each job, until `depth` jobs hold reservations.
  void reserve_deeper(bool starts = true) {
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

  bool find_groups_with_room() {
    groups_.clear();
    queue_.for_each_group(usable_cores(), [&](const Group& group) {
      if (planner_.has_room(group.demand)) groups_.push_back(&group);
    });
    return !groups_.empty();
  }

  /// See Candidates::add(). A calendar goes by limits, and not by estimates.
  bool tries_by_group() const {
    return is_kept_in_order_ && is_strict_ && !sized_ && (!predictor_ || machine_->calendar().empty());
  }

  /// Calls visit(group, the longest attempt that could start beside the head's reservation) for those that had room.
  template <class Visitor>
  void for_each_ceiling(Visitor visit) const {
    const int spare = is_strict_ ? planner_.spare_cores() : usable_cores();
    // Slightly generous, so that rounding drops nobody. The exact test follows.
    const Seconds window = (planner_.shadow_time() - now_ + 1) / cluster_.duration(1, cluster_.by_speed().front());
    for (const Group* group : groups_) visit(*group, group->demand.cores() > spare && !sized_ ? window : kNever);
  }

  /// Fills the heap with the jobs that may be able to start beside the head's reservation.
  bool find_candidates() {
    heap_.clear();
    for_each_ceiling([&](const Group& group, Seconds ceiling) {
      if (tries_by_group()) return heap_.add(group, ceiling);
      group.cohorts.for_each(0, revises_ || trials_ ? kNever : ceiling, [&](Cohort& cohort) {
        if (cohort.shortest_attempt() <= ceiling) heap_.add(ranking_.rank(kBackfillOrder, cohort));
      });
    });
    return !heap_.empty();
  }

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

}  // namespace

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
