#include "models/policies/backfilling.hpp"

#include <algorithm>

#include "models/policies/class_choice.hpp"
#include "models/policies/plan.hpp"
#include "models/policies/shadow.hpp"
#include "models/policies/waiting_queue.hpp"

namespace egret {
namespace {

/// The highest score, which leaves the order to the tickets.
constexpr double kByArrival = std::numeric_limits<double>::infinity();

/// A waiting job's place in one of the two orders. A max-heap of these yields the first job.
struct Ranked {
  double score;
  Ticket ticket;
  Cohort* cohort;

  bool operator<(const Ranked& other) const {
    return score != other.score ? score < other.score : ticket > other.ticket;
  }
};

class Backfilling final : public Policy {
 public:
  Backfilling(const Cluster& cluster, BackfillingRules rules)
      : cluster_(cluster),
        rules_(std::move(rules)),
        queue_(rules_.predictor && rules_.predictor->revises()),
        ends_(cluster),
        shadow_(ends_),
        plan_(cluster, rules_.class_order) {}

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const auto estimate =
        rules_.predictor ? rules_.predictor->predict(job, dispatcher.now()) : Estimate::of(job, job.limit);
    weigh(queue_.push(job, estimate, cluster_));
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    ends_.remove(job);
    if (rules_.arbiter) rules_.arbiter->on_finish(job, ending);
    if (!rules_.predictor) return;
    rules_.predictor->on_finish(job, ending, dispatcher.now());
    const auto user = job.request->user;
    if (user && std::ranges::count(users_with_news_, *user) == 0) users_with_news_.push_back(*user);
  }

  void on_delayed_start(const RunningJob& job) override {
    ends_.restart(job);
    if (rules_.arbiter) rules_.arbiter->on_delayed_start(job);
  }

  void schedule(Dispatcher& dispatcher) override {
    dispatcher_ = &dispatcher;
    machine_ = &dispatcher.machine();
    now_ = dispatcher.now();
    if (queue_.empty()) users_with_news_.clear();
    if (!some_job_is_narrow_enough()) return;
    revise_estimates();
    if (rules_.arbiter) rules_.arbiter->begin_pass(queue_, dispatcher);
    Cohort* const head = start_in_queue_order();
    if (head == nullptr || rules_.depth == 0) return;
    ends_.correct(now_);
    shadow_.reserve(*head->oldest, head->homes, dispatcher);
    if (rules_.arbiter) rules_.arbiter->set_head(*head, queue_, dispatcher);
    if (rules_.depth > 1) reserve_deeper();
    backfill();
  }

  void explain(const JobRequest& job, const Dispatcher& dispatcher, nlohmann::json& facts) override {
    if (rules_.predictor) rules_.predictor->explain(job, dispatcher.now(), facts);
  }

 private:
  bool some_job_is_narrow_enough() const { return !queue_.empty() && queue_.narrowest() <= machine_->free_cores(); }

  void weigh(Cohort& cohort) const {
    if (rules_.arbiter) cohort.weight = rules_.arbiter->weigh(*cohort.oldest, cohort.estimate);
  }

  void revise_estimates() {
    for (const NameId user : users_with_news_) {
      queue_.for_each_of(user, [&](Cohort& cohort) {
        cohort.estimate = rules_.predictor->predict(*cohort.oldest, now_);
        weigh(cohort);
      });
    }
    users_with_news_.clear();
  }

  /// The run time that reservations count on, at the reference speed.
  Seconds planned_time(const Cohort& cohort) const {
    return rules_.arbiter ? cohort.oldest->limit : cohort.estimate.run_time;
  }

  Ranked rank(const QueueOrder& order, Cohort& cohort, const JobRequest& job, Ticket ticket) const {
    if (now_ - job.submit >= rules_.starvation) return {kByArrival, ticket, &cohort};
    if (rules_.arbiter) return {rules_.arbiter->score(cohort, job), ticket, &cohort};
    return {order ? order(job, cohort.estimate, now_) : kByArrival, ticket, &cohort};
  }

  Ranked rank(const QueueOrder& order, Cohort& cohort) const {
    return rank(order, cohort, *cohort.oldest, cohort.first);
  }

  Cohort& first_in_queue_order() const {
    Ranked best = rank(rules_.queue_order, queue_.oldest());
    if (best.score == kByArrival) return *best.cohort;
    queue_.for_each([&](Cohort& cohort) { best = std::max(best, rank(rules_.queue_order, cohort)); });
    return *best.cohort;
  }

  template <class Accepts>
  std::optional<Grant> find_grant(const Cohort& cohort, Accepts accepts) const {
    const JobRequest& job = *cohort.oldest;
    if (job.cores > machine_->free_cores()) return std::nullopt;
    const auto supply = [&](ClassId node_class) { return machine_->supply(job, node_class); };
    return choose_grant(job, cohort.homes, rules_.class_order, supply, accepts);
  }

  /// Starts the cohort's oldest job. False if that was its last.
  bool start(Cohort& cohort, const Grant& grant) {
    const RunningJob& job = dispatcher_->start(*cohort.oldest, grant, cohort.estimate.run_time);
    ends_.add(job, planned_time(cohort));
    shadow_.on_start();
    if (rules_.predictor) rules_.predictor->on_start(job);
    if (rules_.arbiter) rules_.arbiter->on_start(job, cohort.estimate);
    return queue_.pop(cohort);
  }

  /// Returns the blocked head, or null if no waiting job could be backfilled anyway.
  Cohort* start_in_queue_order() {
    while (some_job_is_narrow_enough()) {
      Cohort& head = first_in_queue_order();
      const auto grant = find_grant(head, [](const Grant& /*grant*/) { return true; });
      if (!grant) return &head;
      start(head, *grant);
    }
    return nullptr;
  }

  Seconds expected_end(const Cohort& cohort, const Grant& grant) const {
    return now_ + cluster_.duration(planned_time(cohort), cluster_.slowest_class(grant));
  }

  /// A grant for the cohort's oldest job that delays no reservation. It is entered in the plan, if there is one.
  std::optional<Grant> claim_harmless_grant(const Cohort& cohort) {
    const JobRequest& job = *cohort.oldest;
    auto found = find_grant(cohort, [&](const Grant& grant) {
      const Seconds end = expected_end(cohort, grant);
      const bool is_safe = end <= shadow_.time() || shadow_.leaves_room(job, grant);
      return (rules_.arbiter ? rules_.arbiter->lets_pass(cohort, grant, is_safe) : is_safe) &&
             (rules_.depth == 1 || plan_.has_room(job, grant, now_, end));
    });
    if (found && rules_.depth > 1) plan_.hold(job, {now_, expected_end(cohort, *found), *found});
    return found;
  }

  /// Goes down the queue, starting or reserving for each job, until `depth` jobs hold reservations.
  void reserve_deeper() {
    if (!find_candidates()) return;
    plan_.rebuild(*dispatcher_, ends_);
    heap_.clear();
    queue_.for_each([&](Cohort& cohort) { heap_.push_back(rank(rules_.queue_order, cohort)); });
    std::make_heap(heap_.begin(), heap_.end());
    for (int reserved = 0; reserved < rules_.depth && !heap_.empty() && some_job_is_narrow_enough();) {
      const auto [score, ticket, cohort] = pop_first();
      if (ticket != cohort->last) {
        const Ticket follower = queue_.follower(ticket);
        push_ranked(rank(rules_.queue_order, *cohort, queue_.job(follower), follower));
      }
      if (const auto grant = ticket == cohort->first ? claim_harmless_grant(*cohort) : std::nullopt) {
        start(*cohort, *grant);
        continue;
      }
      Reservation reservation;
      plan_.reserve_earliest(*cohort->oldest, cohort->homes, planned_time(*cohort), now_, reservation);
      ++reserved;
    }
  }

  /// Fills the heap with the cohorts that may be able to start beside the head's reservation.
  bool find_candidates() {
    const int spare = rules_.arbiter ? machine_->free_cores() : shadow_.spare_cores();
    // Slightly generous, so that rounding drops nobody. The exact test follows.
    const Seconds window = (shadow_.time() - now_ + 1) / cluster_.duration(1, cluster_.by_speed().front());
    heap_.clear();
    queue_.for_each_within(machine_->free_cores(), spare, rules_.predictor ? kNever : window, [&](Cohort& cohort) {
      if (cohort.oldest->cores > spare && cohort.estimate.run_time > window) return;
      const auto free = [&](ClassId node_class) { return machine_->free_cores(node_class); };
      if (!can_hold(*cohort.oldest, cohort.homes, cluster_.class_count(), free)) return;
      heap_.push_back(rank(rules_.backfill_order, cohort));
    });
    return !heap_.empty();
  }

  void backfill() {
    if (!find_candidates()) return;
    std::make_heap(heap_.begin(), heap_.end());
    while (!heap_.empty() && some_job_is_narrow_enough()) {
      Cohort& cohort = *pop_first().cohort;
      const auto grant = claim_harmless_grant(cohort);
      if (grant && start(cohort, *grant)) push_ranked(rank(rules_.backfill_order, cohort));
    }
  }

  Ranked pop_first() {
    std::pop_heap(heap_.begin(), heap_.end());
    const Ranked first = heap_.back();
    heap_.pop_back();
    return first;
  }

  void push_ranked(const Ranked& ranked) {
    heap_.push_back(ranked);
    std::push_heap(heap_.begin(), heap_.end());
  }

  const Cluster& cluster_;
  BackfillingRules rules_;
  WaitingQueue queue_;
  ExpectedEnds ends_;
  Shadow shadow_;
  Plan plan_;
  std::vector<NameId> users_with_news_;  ///< One of their jobs has ended since their waiting ones were estimated.

  // Of the current pass.
  Dispatcher* dispatcher_ = nullptr;
  const Machine* machine_ = nullptr;
  Seconds now_ = 0;
  std::vector<Ranked> heap_;
};

}  // namespace

std::unique_ptr<Policy> make_backfilling(const Cluster& cluster, BackfillingRules rules) {
  if (rules.class_order.empty()) rules.class_order = cluster.by_speed();
  return std::make_unique<Backfilling>(cluster, std::move(rules));
}

}  // namespace egret
