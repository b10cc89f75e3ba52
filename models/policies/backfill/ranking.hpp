#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "models/policies/backfill/backfilling.hpp"

namespace egret {

/// A QueueOrder as a priority.
class OrderPriority final : public QueuePriority {
 public:
  OrderPriority(QueueOrder order, OrderBasis basis, OrderBound bound = {})
      : order_(std::move(order)), basis_(basis), bound_(std::move(bound)) {}

  OrderBasis basis() const override { return basis_; }
  void begin_pass(const WaitingQueue& /*queue*/, const Dispatcher& dispatcher) override { now_ = dispatcher.now(); }
  double score(const Cohort& cohort, const JobRequest& job) const override {
    return order_(job, cohort.estimate, std::max(now_, job.submit));
  }
  bool has_bound() const override { return bound_ != nullptr; }
  double bound(const CohortRange& range) const override { return bound_(range, std::max(now_, range.submit.most)); }

 private:
  QueueOrder order_;
  OrderBasis basis_;
  OrderBound bound_;
  Seconds now_ = -kNever;
};

/// The run time that reservations count on, at the reference speed. `is_strict` is the BackfillRule's.
inline Seconds planned_time(const Cohort& cohort, bool is_strict) {
  return is_strict && !cohort.is_on_trial ? cohort.estimate.run_time * cohort.time_factor : cohort.limit();
}

/// The two orders of backfilling. A job that may get a trial could make either of two attempts, and ranks by the
/// better.
class Ranking {
 public:
  /// By Order. Null: by arrival.
  using Priorities = std::array<std::shared_ptr<QueuePriority>, 2>;

  /// The highest score, which leaves the order to the tickets.
  static constexpr double kByArrival = std::numeric_limits<double>::infinity();

  /// Jobs that have waited for `starvation` go first, and get no trial.
  Ranking(Priorities priorities, Seconds starvation) : priorities_(std::move(priorities)), starvation_(starvation) {}

  OrderBasis basis() const {
    OrderBasis basis = starvation_ == kNever ? OrderBasis::kRequest : OrderBasis::kRequestAndAge;
    for (const auto& priority : priorities_) basis = priority ? std::min(basis, priority->basis()) : basis;
    return basis;
  }
  bool is_by_arrival() const { return !priorities_[kQueueOrder] && !priorities_[kBackfillOrder]; }

  void begin_pass(const WaitingQueue& queue, const Dispatcher& dispatcher) {
    now_ = dispatcher.now();
    if (priorities_[kQueueOrder]) priorities_[kQueueOrder]->begin_pass(queue, dispatcher);
    if (priorities_[kBackfillOrder] && priorities_[kBackfillOrder] != priorities_[kQueueOrder])
      priorities_[kBackfillOrder]->begin_pass(queue, dispatcher);
  }

  void limit_trials(double core_seconds) { largest_trial_ = core_seconds; }

  void weigh(Cohort& cohort) const {
    const QueuePriority* const priority = priorities_[kQueueOrder].get();
    if (priority == nullptr) return;
    cohort.weight = priority->weigh(*cohort.oldest, cohort.estimate);
    if (cohort.trial.length > 0) cohort.trial_weight = priority->weigh_trial(*cohort.oldest, cohort.trial);
  }

  RankedJob rank(Order order, Cohort& cohort) const { return rank(order, cohort, *cohort.oldest, cohort.first); }
  RankedJob rank(Order order, Cohort& cohort, const JobRequest& job, Ticket ticket) const {
    const double whole = score(order, cohort, job);
    return {may_be_tried(cohort) ? std::max(whole, score(order, cohort.on_trial(), job)) : whole, ticket, &cohort};
  }

  bool has_bounds() const {
    return std::ranges::all_of(priorities_, [](const auto& priority) { return !priority || priority->has_bound(); });
  }
  CohortRange range_of(const Cohort& cohort) const {
    return CohortRange::of(cohort, priorities_[kQueueOrder] && priorities_[kQueueOrder]->is_pressing(cohort));
  }
  double bound(Order order, const CohortRange& range) const {
    const bool may_starve = now_ - range.submit.least >= starvation_;
    return !priorities_[order] || may_starve ? kByArrival : priorities_[order]->bound(range);
  }

  /// The first in queue order. The queue must not be empty.
  Cohort& first_of(const WaitingQueue& queue) const {
    RankedJob best = rank(kQueueOrder, queue.oldest());
    if (best.score != kByArrival)
      queue.for_each_unordered([&](Cohort& cohort) { best = std::max(best, rank(kQueueOrder, cohort)); });
    return *best.cohort;
  }

  bool may_be_tried(const Cohort& cohort) const {
    return cohort.trial.length > 0 && cohort.trial.length * cohort.oldest->cores <= largest_trial_ &&
           !is_starving(*cohort.oldest);
  }

  /// Calls act() with the attempt to which the cohort owes its rank.
  template <class Action>
  bool in_attempt(Order order, const Cohort& cohort, Action act) const {
    if (!may_be_tried(cohort)) return act(cohort);
    const Cohort tried = cohort.on_trial();
    return act(score(order, tried, *cohort.oldest) > score(order, cohort, *cohort.oldest) ? tried : cohort);
  }

  /// The same for backfilling, where a job that is refused whole may still pass on trial.
  template <class Action>
  bool in_either_attempt(const Cohort& cohort, Action act) const {
    return in_attempt(kBackfillOrder, cohort, [&](const Cohort& attempt) {
      return act(attempt) || (!attempt.is_on_trial && may_be_tried(cohort) && act(cohort.on_trial()));
    });
  }

 private:
  bool is_starving(const JobRequest& job) const { return now_ - job.submit >= starvation_; }
  double score(Order order, const Cohort& attempt, const JobRequest& job) const {
    return !priorities_[order] || is_starving(job) ? kByArrival : priorities_[order]->score(attempt, job);
  }

  Priorities priorities_;
  Seconds starvation_;
  Seconds now_ = 0;
  double largest_trial_ = 0;
};

/// The waiting jobs that a pass has yet to try, the first on top.
class Candidates {
 public:
  bool empty() const { return heap_.empty(); }
  void clear() { heap_.clear(); }
  void add(const RankedJob& job) { push(job, kNoCeiling); }
  /// Where a refused job means that the longer ones of its group are refused too, only the first of those whose
  /// estimate is below `ceiling` is added. It makes way for the next.
  void add(const WaitingQueue::Group& group, Seconds ceiling) {
    if (const RankedJob first = group.cohorts.first(kBackfillOrder, ceiling); first.cohort != nullptr)
      push(first, ceiling);
  }

  template <class Test>
  void drop_if(Test test) {
    std::erase_if(heap_, [&](const Candidate& one) { return test(*one.cohort); });
    std::make_heap(heap_.begin(), heap_.end());
  }

  RankedJob pop() {
    std::pop_heap(heap_.begin(), heap_.end());
    const RankedJob first = heap_.back();
    heap_.pop_back();
    return first;
  }

  /// `start` says whether it has started the cohort's oldest job, and taken it off the queue.
  template <class Start>
  void try_each(const WaitingQueue& queue, const Ranking& ranking, const Machine& machine, int island, Start start) {
    while (!heap_.empty() && !queue.empty() && queue.narrowest() <= machine.usable_cores(island)) {
      const Seconds ceiling = heap_.front().ceiling;
      Cohort& cohort = *pop().cohort;
      const WaitingQueue::Group& group = WaitingQueue::group_of(cohort);
      const bool has_more = cohort.size > 1;
      const bool has_started = start(cohort);
      if (ceiling == kNoCeiling) {
        if (has_started && has_more) add(ranking.rank(kBackfillOrder, cohort));
      } else if (group.demand.cores() <= machine.usable_cores(island)) {
        add(group, has_started ? ceiling : cohort.estimate.run_time);
      }
    }
  }

 private:
  static constexpr Seconds kNoCeiling = -kNever;

  struct Candidate : RankedJob {
    Seconds ceiling = kNoCeiling;
  };

  /// Field by field, since copying a struct that was just put together makes the processor wait.
  void push(RankedJob job, Seconds ceiling) {
    Candidate& added = heap_.emplace_back();
    added.score = job.score;
    added.ticket = job.ticket;
    added.cohort = job.cohort;
    added.ceiling = ceiling;
    if (heap_.size() > 1) std::push_heap(heap_.begin(), heap_.end());
  }

  std::vector<Candidate> heap_;
};

}  // namespace egret
