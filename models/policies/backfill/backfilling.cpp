#include "models/policies/backfill/backfilling.hpp"

#include <algorithm>

#include "models/planner/planner.hpp"

namespace egret {
namespace {

/// The highest score, which leaves the order to the tickets.
constexpr double kByArrival = std::numeric_limits<double>::infinity();

/// A QueueOrder as a priority.
class OrderPriority final : public QueuePriority {
 public:
  OrderPriority(QueueOrder order, OrderBasis basis) : order_(std::move(order)), basis_(basis) {}

  OrderBasis basis() const override { return basis_; }
  void begin_pass(const WaitingQueue& /*queue*/, const Dispatcher& dispatcher) override { now_ = dispatcher.now(); }
  double score(const Cohort& cohort, const JobRequest& job) const override {
    return order_(job, cohort.estimate, std::max(now_, job.submit));
  }

 private:
  QueueOrder order_;
  OrderBasis basis_;
  Seconds now_ = -kNever;
};

/// By Order. Null: by arrival.
using Priorities = std::array<std::shared_ptr<QueuePriority>, 2>;

OrderBasis basis_of(const Priorities& priorities) {
  OrderBasis basis = OrderBasis::kRequest;
  for (const auto& priority : priorities) basis = priority ? std::min(basis, priority->basis()) : basis;
  return basis;
}

class Backfilling final : public Policy {
 public:
  Backfilling(const Cluster& cluster, BackfillingRules rules, Priorities priorities, std::shared_ptr<BackfillRule> rule)
      : cluster_(cluster),
        priorities_(std::move(priorities)),
        rule_(std::move(rule)),
        predictor_(std::move(rules.predictor)),
        depth_(rules.depth),
        starvation_(rules.starvation),
        is_strict_(rule_->is_strict()),
        revises_(predictor_ && predictor_->revises()),
        is_kept_in_order_(basis_of(priorities_) == OrderBasis::kRequest && starvation_ == kNever && !revises_),
        queue_(revises_, basis_of(priorities_) != OrderBasis::kAnything, std::move(rules.class_order)),
        planner_(cluster) {}

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const auto estimate = predictor_ ? predictor_->predict(job, dispatcher.now()) : Estimate::of(job, job.limit);
    Cohort& cohort = queue_.push(job, estimate, cluster_);
    planner_.on_arrival(job, *cohort.demand);
    weigh(cohort);
    keep_in_order(cohort);
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    planner_.on_finish(job, dispatcher.now());
    rule_->on_finish(job, ending);
    if (predictor_) predictor_->on_finish(job, ending, dispatcher.now());
    const auto user = job.request->user;
    if (revises_ && user && std::ranges::count(users_with_news_, *user) == 0) users_with_news_.push_back(*user);
  }

  void on_delayed_start(const RunningJob& job) override {
    planner_.on_delayed_start(job);
    rule_->on_delayed_start(job);
  }

  void schedule(Dispatcher& dispatcher) override {
    dispatcher_ = &dispatcher;
    machine_ = &dispatcher.machine();
    if (queue_.empty()) users_with_news_.clear();
    if (!some_job_is_narrow_enough()) return;
    now_ = dispatcher.now();
    planner_.begin_pass(dispatcher);
    revise_estimates();
    for_each_priority([&](QueuePriority& priority) { priority.begin_pass(queue_, dispatcher); });
    const Cohort* const head = start_in_queue_order();
    if (head == nullptr || depth_ == 0 || !find_groups_with_room()) return;
    planner_.protect(inquiry(*head));
    rule_->set_head(*head, queue_, dispatcher);
    if (depth_ > 1 && find_candidates()) reserve_deeper();
    if (find_candidates()) backfill();
  }

  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override {
    if (predictor_) predictor_->explain(job, dispatcher.now(), facts);
  }

 private:
  using Group = WaitingQueue::Group;

  /// A job to try, and for a queue that is kept in order the estimate from which its group's jobs need no trying.
  struct Candidate : RankedJob {
    Seconds ceiling = kNever;
  };

  bool some_job_is_narrow_enough() const { return !queue_.empty() && queue_.narrowest() <= machine_->free_cores(); }

  template <class Visitor>
  void for_each_priority(Visitor visit) const {
    if (priorities_[kQueueOrder]) visit(*priorities_[kQueueOrder]);
    if (priorities_[kBackfillOrder] && priorities_[kBackfillOrder] != priorities_[kQueueOrder])
      visit(*priorities_[kBackfillOrder]);
  }

  void weigh(Cohort& cohort) const {
    if (priorities_[kQueueOrder]) cohort.weight = priorities_[kQueueOrder]->weigh(*cohort.oldest, cohort.estimate);
  }

  void keep_in_order(Cohort& cohort) const {
    if (!is_kept_in_order_ || (!priorities_[kQueueOrder] && !priorities_[kBackfillOrder])) return;
    WaitingQueue::set_scores(cohort, {rank(kQueueOrder, cohort).score, rank(kBackfillOrder, cohort).score});
  }

  void revise_estimates() {
    for (const NameId user : users_with_news_) {
      queue_.for_each_of(user, [&](Cohort& cohort) {
        cohort.estimate = predictor_->predict(*cohort.oldest, now_);
        weigh(cohort);
      });
    }
    users_with_news_.clear();
  }

  /// The run time that reservations count on, at the reference speed.
  Seconds planned_time(const Cohort& cohort) const {
    return is_strict_ ? cohort.estimate.run_time : cohort.oldest->limit;
  }

  /// Valid until the next one.
  Inquiry inquiry(const Cohort& cohort) {
    const bool is_narrowed = cohort.homes != cohort.demand->homes();
    if (is_narrowed) narrowed_ = cohort.demand->within_homes(cohort.homes);
    return {*cohort.oldest, is_narrowed ? narrowed_ : *cohort.demand, planned_time(cohort)};
  }

  RankedJob rank(Order order, Cohort& cohort, const JobRequest& job, Ticket ticket) const {
    const bool by_arrival = !priorities_[order] || now_ - job.submit >= starvation_;
    return {by_arrival ? kByArrival : priorities_[order]->score(cohort, job), ticket, &cohort};
  }

  RankedJob rank(Order order, Cohort& cohort) const { return rank(order, cohort, *cohort.oldest, cohort.first); }

  Cohort& first_in_queue_order() const {
    RankedJob best = rank(kQueueOrder, queue_.oldest());
    if (best.score == kByArrival) return *best.cohort;
    if (is_kept_in_order_) {
      queue_.for_each_group(cluster_.core_count(), [&](const Group& group) {
        best = std::max(best, group.cohorts.first(kQueueOrder, kNever));
      });
    } else {
      queue_.for_each_unordered([&](Cohort& cohort) { best = std::max(best, rank(kQueueOrder, cohort)); });
    }
    return *best.cohort;
  }

  /// Starts the cohort's oldest job in the place just found. False if that was its last.
  bool start(Cohort& cohort) {
    decision_.estimate = cohort.estimate.run_time;
    const RunningJob& job = dispatcher_->carry_out(*cohort.oldest, decision_);
    planner_.on_start(job, planned_time(cohort));
    if (predictor_) predictor_->on_start(job);
    rule_->on_start(job, cohort.estimate);
    if (!queue_.pop(cohort)) return false;
    keep_in_order(cohort);
    return true;
  }

  /// Returns the blocked head, or null if no waiting job could be backfilled anyway.
  Cohort* start_in_queue_order() {
    while (some_job_is_narrow_enough()) {
      Cohort& head = first_in_queue_order();
      if (head.oldest->cores > machine_->free_cores() || !planner_.fit(inquiry(head), decision_.allocation))
        return &head;
      start(head);
    }
    return nullptr;
  }

  /// Finds a place for the cohort's oldest job that the rule admits, and that delays no later reservation.
  bool fit_beside_head(const Cohort& cohort) {
    Allocation& place = decision_.allocation;
    const auto admits = [&](bool is_safe) { return rule_->admits(cohort, place, is_safe); };
    return cohort.oldest->cores <= machine_->free_cores() && planner_.fit_beside_head(inquiry(cohort), place, admits);
  }

  /// Goes down the queue, starting or reserving for each job, until `depth` jobs hold reservations.
  void reserve_deeper() {
    planner_.plan_afresh();
    heap_.clear();
    queue_.for_each_unordered([&](Cohort& cohort) { heap_.push_back({rank(kQueueOrder, cohort)}); });
    std::make_heap(heap_.begin(), heap_.end());
    for (int reserved = 0; reserved < depth_ && !heap_.empty() && some_job_is_narrow_enough();) {
      const Candidate next = pop_first();
      Cohort& cohort = *next.cohort;
      if (next.ticket != cohort.last) {
        const Ticket follower = queue_.follower(next.ticket);
        push({rank(kQueueOrder, cohort, queue_.job(follower), follower)});
      }
      if (next.ticket == cohort.first && fit_beside_head(cohort)) {
        start(cohort);
        continue;
      }
      Reservation reservation;
      planner_.move_up(inquiry(cohort), now_, reservation);
      ++reserved;
    }
  }

  bool find_groups_with_room() {
    groups_.clear();
    queue_.for_each_group(machine_->free_cores(), [&](const Group& group) {
      if (planner_.has_room(group.demand)) groups_.push_back(&group);
    });
    return !groups_.empty();
  }

  /// Where a strict rule refuses a job, it refuses the longer ones of its group too, and the queue knows the next to
  /// try. A calendar goes by limits, though, and not by estimates.
  bool tries_by_group() const {
    return is_kept_in_order_ && is_strict_ && (!predictor_ || machine_->calendar().empty());
  }

  /// Fills the heap with the jobs that may be able to start beside the head's reservation.
  bool find_candidates() {
    const int spare = is_strict_ ? planner_.spare_cores() : machine_->free_cores();
    // Slightly generous, so that rounding drops nobody. The exact test follows.
    const Seconds window = (planner_.shadow_time() - now_ + 1) / cluster_.duration(1, cluster_.by_speed().front());
    heap_.clear();
    for (const Group* group : groups_) {
      const Seconds ceiling = group->demand.cores() > spare ? window : kNever;
      if (tries_by_group()) {
        if (const RankedJob first = group->cohorts.first(kBackfillOrder, ceiling); first.cohort != nullptr)
          heap_.push_back({first, ceiling});
        continue;
      }
      group->cohorts.for_each(0, revises_ ? kNever : ceiling, [&](Cohort& cohort) {
        if (cohort.estimate.run_time <= ceiling) heap_.push_back({rank(kBackfillOrder, cohort)});
      });
    }
    return !heap_.empty();
  }

  void backfill() {
    std::make_heap(heap_.begin(), heap_.end());
    while (!heap_.empty() && some_job_is_narrow_enough()) {
      const Candidate next = pop_first();
      Cohort& cohort = *next.cohort;
      const Group& group = WaitingQueue::group_of(cohort);
      const bool fits = fit_beside_head(cohort);
      const Seconds ceiling = fits ? next.ceiling : cohort.estimate.run_time;
      const bool has_more = fits && start(cohort);
      if (!tries_by_group()) {
        if (has_more) push({rank(kBackfillOrder, cohort)});
      } else if (group.demand.cores() <= machine_->free_cores()) {
        if (const RankedJob first = group.cohorts.first(kBackfillOrder, ceiling); first.cohort != nullptr)
          push({first, ceiling});
      }
    }
  }

  Candidate pop_first() {
    std::pop_heap(heap_.begin(), heap_.end());
    const Candidate first = heap_.back();
    heap_.pop_back();
    return first;
  }

  void push(const Candidate& candidate) {
    heap_.push_back(candidate);
    std::push_heap(heap_.begin(), heap_.end());
  }

  const Cluster& cluster_;
  Priorities priorities_;
  std::shared_ptr<BackfillRule> rule_;
  std::unique_ptr<Predictor> predictor_;
  int depth_;
  Seconds starvation_;
  bool is_strict_;
  bool revises_;
  bool is_kept_in_order_;
  WaitingQueue queue_;
  Planner planner_;
  std::vector<NameId> users_with_news_;  ///< One of their jobs has ended since their waiting ones were estimated.

  // Of the current pass.
  Dispatcher* dispatcher_ = nullptr;
  const Machine* machine_ = nullptr;
  Seconds now_ = 0;
  Demand narrowed_;
  Decision decision_;
  std::vector<const Group*> groups_;  ///< Those that had room when the head was found blocked.
  std::vector<Candidate> heap_;
};

}  // namespace

std::unique_ptr<Policy> make_backfilling(const Cluster& cluster, BackfillingRules rules) {
  const auto by = [&](QueueOrder& order) {
    return order ? std::make_shared<OrderPriority>(std::move(order), rules.order_basis) : nullptr;
  };
  Priorities priorities{by(rules.queue_order), by(rules.backfill_order)};
  std::shared_ptr<BackfillRule> rule = rules.rule ? std::move(rules.rule) : std::make_unique<BackfillRule>();
  if (rules.priority) priorities.fill(std::move(rules.priority));
  if (const std::shared_ptr<Arbiter> both = std::move(rules.arbiter)) {
    priorities.fill(both);
    rule = both;
  }
  return std::make_unique<Backfilling>(cluster, std::move(rules), std::move(priorities), std::move(rule));
}

}  // namespace egret
