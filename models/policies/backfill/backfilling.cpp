#include "models/policies/backfill/backfilling.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/planner/planner.hpp"
#include "models/policies/backfill/ranking.hpp"
#include "models/policies/backfill/trials.hpp"

namespace egret {
namespace {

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
        queue_(revises_, ranking_.basis() != OrderBasis::kAnything && !rules.head_choice.choose,
               std::move(rules.class_order)),
        head_choice_(std::move(rules.head_choice)),
        planner_(cluster) {
    if (rules.trials) trials_.emplace(cluster, *rules.trials);
  }

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const Seconds survived = trials_ ? trials_->survived(job) : 0;
    Cohort& cohort = queue_.push(job, forecast(job, dispatcher.now(), survived), survived, returning_, cluster_);
    planner_.on_arrival(job, *cohort.demand);
    ranking_.weigh(cohort);
    keep_in_order(cohort);
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    planner_.on_finish(job, dispatcher.now());
    rule_->on_finish(job, ending);
    if (predictor_) predictor_->on_finish(job, ending, dispatcher.now());
    if (trials_) {
      if (const auto place = trials_->on_finish(job, dispatcher.now(), returning_.has_value()))
        queue_.hold(*place, false);
      if (returning_) return;
    }
    const auto user = job.request->user;
    if (revises_ && user && std::ranges::count(users_with_news_, *user) == 0) users_with_news_.push_back(*user);
  }

  void on_delayed_start(const RunningJob& job) override {
    planner_.on_delayed_start(job);
    rule_->on_delayed_start(job);
    if (trials_) trials_->on_delayed_start(job);
  }

  void schedule(Dispatcher& dispatcher) override {
    dispatcher_ = &dispatcher;
    machine_ = &dispatcher.machine();
    if (queue_.empty()) users_with_news_.clear();
    if (trials_ && trials_->next_end() <= dispatcher.now()) review_trials();
    if (some_job_is_narrow_enough()) pass();
    if (trials_ && trials_->next_end() < kNever) dispatcher.wake_at(trials_->next_end());
  }

  std::optional<WaitReason> why_waiting(const JobRequest& job, bool fits) const override {
    if (!fits || blocked_ == nullptr) return std::nullopt;
    if (blocked_->id == job.id) return WaitReason{"it fitted, but the policy waited for a thriftier node class"};
    if (depth_ == 0) return WaitReason{"it fitted, but was held back while a job ahead of it waited", blocked_};
    return WaitReason{is_strict_ ? "it fitted, but would have delayed the reservation of a job ahead of it"
                                 : "it fitted, but the policy judged that it would delay others too much",
                      blocked_};
  }

  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override {
    if (predictor_) predictor_->explain(job, dispatcher.now(), facts);
    if (!trials_) return;
    facts["started"] = starting_->is_on_trial ? fmt::format("on a trial of {} s", starting_->trial.length) : "whole";
    if (starting_->survived > 0) facts["longest trial outlasted before (s)"] = starting_->survived;
  }

 private:
  using Group = WaitingQueue::Group;

  bool some_job_is_narrow_enough() const { return !queue_.empty() && queue_.narrowest() <= machine_->usable_cores(); }

  void begin_pass() {
    now_ = dispatcher_->now();
    planner_.begin_pass(*dispatcher_);
    revise_estimates();
    ranking_.begin_pass(queue_, *dispatcher_);
    if (trials_) ranking_.limit_trials(trials_->largest_stake());
  }

  void pass() {
    begin_pass();
    const Cohort* const head = start_in_queue_order();
    blocked_ = head != nullptr ? head->oldest : nullptr;
    if (head == nullptr || depth_ == 0 || !find_groups_with_room()) return;
    protect(*head);
    if (depth_ > 1 && find_candidates()) reserve_deeper();
    if (find_candidates())
      heap_.try_each(queue_, ranking_, *machine_, [this](Cohort& cohort) { return start_beside_head(cohort); });
  }

  void protect(const Cohort& head) {
    ranking_.in_attempt(kQueueOrder, head, [&](const Cohort& attempt) {
      planner_.protect(inquiry(attempt));
      rule_->set_head(attempt, queue_, *dispatcher_);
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
    if (!is_kept_in_order_ || ranking_.is_by_arrival()) return;
    WaitingQueue::set_scores(cohort,
                             {ranking_.rank(kQueueOrder, cohort).score, ranking_.rank(kBackfillOrder, cohort).score});
  }

  void revise_estimates() {
    for (const NameId user : users_with_news_)
      queue_.for_each_of(user, [&](Cohort& cohort) { estimate_again(cohort); });
    users_with_news_.clear();
  }

  /// Valid until the next one.
  Inquiry inquiry(const Cohort& cohort) {
    const bool is_narrowed = cohort.homes != cohort.demand->homes();
    if (is_narrowed) narrowed_ = cohort.demand->within_homes(cohort.homes);
    return {*cohort.oldest, is_narrowed ? narrowed_ : *cohort.demand, planned_time(cohort, is_strict_)};
  }

  Cohort& first_in_queue_order() const {
    if (!is_kept_in_order_) return ranking_.first_of(queue_);
    RankedJob best = ranking_.rank(kQueueOrder, queue_.oldest());
    if (best.score == Ranking::kByArrival) return *best.cohort;
    queue_.for_each_group(cluster_.core_count(),
                          [&](const Group& group) { best = std::max(best, group.cohorts.first(kQueueOrder, kNever)); });
    return *best.cohort;
  }

  /// Starts the cohort's oldest job in this attempt, in the place just found.
  void start(Cohort& cohort, const Cohort& attempt) {
    starting_ = &attempt;
    decision_.estimate = cohort.estimate.run_time;
    const RunningJob& job = dispatcher_->carry_out(*cohort.oldest, decision_);
    if (predictor_) predictor_->on_start(job);
    count_on(job, attempt);
    if (&cohort == chosen_) chosen_ = nullptr;
    if (queue_.pop(cohort)) keep_in_order(cohort);
  }

  void count_on(const RunningJob& job, const Cohort& attempt) {
    if (trials_) queue_.hold(attempt.first, attempt.is_on_trial);
    if (attempt.is_on_trial) {
      trials_->begin(job, attempt);
      ranking_.limit_trials(trials_->largest_stake());
      planner_.on_trial(job, attempt.trial.length);
      rule_->on_trial(job, attempt.trial);
    } else {
      planner_.on_start(job, planned_time(attempt, is_strict_));
      rule_->on_start(job, attempt.estimate);
    }
  }

  /// The queue must not be empty.
  Cohort& next_head() {
    if (head_choice_.choose && chosen_ == nullptr && queue_.cohort_count() > 1) choose_head();
    return chosen_ != nullptr ? *chosen_ : first_in_queue_order();
  }

  void choose_head() {
    std::vector<Cohort*> cohorts;
    std::vector<const JobRequest*> jobs;
    queue_.for_oldest(head_choice_.window,
                      [&](Cohort& cohort) { jobs.push_back(cohorts.emplace_back(&cohort)->oldest); });
    chosen_ = cohorts.at(head_choice_.choose(jobs, queue_.cohort_count(), *dispatcher_));
  }

  /// Returns the blocked head, or null if no waiting job could be backfilled anyway.
  [[gnu::always_inline]] Cohort* start_in_queue_order() {
    while (some_job_is_narrow_enough()) {
      Cohort& head = next_head();
      const auto starts = [&](const Cohort& attempt) {
        if (!planner_.fit(inquiry(attempt), decision_.allocation)) return false;
        start(head, attempt);
        return true;
      };
      if (head.oldest->cores > machine_->usable_cores() || !ranking_.in_attempt(kQueueOrder, head, starts))
        return &head;
    }
    return nullptr;
  }

  /// Starts the cohort's oldest job if the rule admits it to a place that delays no later reservation.
  bool start_beside_head(Cohort& cohort) {
    Allocation& place = decision_.allocation;
    return cohort.oldest->cores <= machine_->usable_cores() &&
           ranking_.in_either_attempt(cohort, [&](const Cohort& attempt) {
             const auto admits = [&](bool is_safe) { return rule_->admits(attempt, place, is_safe); };
             if (!planner_.fit_beside_head(inquiry(attempt), place, admits)) return false;
             start(cohort, attempt);
             return true;
           });
  }

  /// Each job whose trial is over goes on if it would be started now, and otherwise returns to its place.
  void review_trials() {
    begin_pass();
    std::vector<Trials::Tried*>& over = trials_->end_those_due(now_);
    for (Trials::Tried* tried : over) estimate_again(tried->cohort);
    TrialReview review(over, ranking_, [this](const RunningJob& job, const Cohort& attempt) { go_on(job, attempt); });

    start_in_queue_order();
    Cohort* const head = queue_.empty() ? nullptr : &next_head();
    review.keep_those_before(head);
    if (!over.empty() && depth_ > 0) {
      protect(*head);
      if (depth_ > 1) reserve_deeper(/*starts=*/false);
      review.keep_those_that_backfill({now_, *machine_, queue_, planner_, *rule_});
    }
    for (const Trials::Tried* tried : over) {
      returning_ = tried->cohort.first;
      dispatcher_->stop(*tried->job);
      returning_.reset();
    }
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
    for (int reserved = 0; reserved < depth_ && !heap_.empty() && (!starts || some_job_is_narrow_enough());) {
      const RankedJob next = heap_.pop();
      Cohort& cohort = *next.cohort;
      if (next.ticket != cohort.last) {
        const Ticket follower = queue_.follower(next.ticket);
        heap_.add(ranking_.rank(kQueueOrder, cohort, queue_.job(follower), follower));
      }
      if (starts && next.ticket == cohort.first && start_beside_head(cohort)) continue;
      Reservation reservation;
      planner_.move_up(inquiry(cohort), now_, reservation);
      ++reserved;
    }
  }

  bool find_groups_with_room() {
    groups_.clear();
    queue_.for_each_group(machine_->usable_cores(), [&](const Group& group) {
      if (planner_.has_room(group.demand)) groups_.push_back(&group);
    });
    return !groups_.empty();
  }

  /// See Candidates::add(). A calendar goes by limits, and not by estimates.
  bool tries_by_group() const {
    return is_kept_in_order_ && is_strict_ && (!predictor_ || machine_->calendar().empty());
  }

  /// Fills the heap with the jobs that may be able to start beside the head's reservation.
  bool find_candidates() {
    const int spare = is_strict_ ? planner_.spare_cores() : machine_->usable_cores();
    // Slightly generous, so that rounding drops nobody. The exact test follows.
    const Seconds window = (planner_.shadow_time() - now_ + 1) / cluster_.duration(1, cluster_.by_speed().front());
    heap_.clear();
    for (const Group* group : groups_) {
      const Seconds ceiling = group->demand.cores() > spare ? window : kNever;
      if (tries_by_group()) {
        heap_.add(*group, ceiling);
        continue;
      }
      group->cohorts.for_each(0, revises_ || trials_ ? kNever : ceiling, [&](Cohort& cohort) {
        if (cohort.estimate.run_time <= ceiling || (cohort.trial.length > 0 && cohort.trial.length <= ceiling))
          heap_.add(ranking_.rank(kBackfillOrder, cohort));
      });
    }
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
  WaitingQueue queue_;
  HeadChoice head_choice_;
  Cohort* chosen_ = nullptr;
  const JobRequest* blocked_ = nullptr;  ///< The head of the last pass.
  Planner planner_;
  std::vector<NameId> users_with_news_;  ///< One of their jobs has ended since their waiting ones were estimated.
  std::optional<Trials> trials_;
  std::optional<Ticket> returning_;  ///< The place of the job that is being stopped.

  // Of the current pass.
  Dispatcher* dispatcher_ = nullptr;
  const Machine* machine_ = nullptr;
  Seconds now_ = 0;
  Demand narrowed_;
  Decision decision_;
  const Cohort* starting_ = nullptr;  ///< Valid while the dispatcher starts its job.
  std::vector<const Group*> groups_;  ///< Those that had room when the head was found blocked.
  Candidates heap_;
};

}  // namespace

std::unique_ptr<Policy> make_backfilling(const Cluster& cluster, BackfillingRules rules) {
  const auto by = [&](QueueOrder& order) {
    return order ? std::make_shared<OrderPriority>(std::move(order), rules.order_basis) : nullptr;
  };
  Ranking::Priorities priorities{by(rules.queue_order), by(rules.backfill_order)};
  std::shared_ptr<BackfillRule> rule = rules.rule ? std::move(rules.rule) : std::make_shared<BackfillRule>();
  if (rules.priority) priorities.fill(rules.priority);
  return std::make_unique<Backfilling>(cluster, std::move(rules), std::move(priorities), std::move(rule));
}

}  // namespace egret
