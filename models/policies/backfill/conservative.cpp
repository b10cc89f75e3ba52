#include "models/policies/backfill/conservative.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "models/planner/planner.hpp"

namespace egret {
namespace {

class Conservative final : public Policy {
 public:
  Conservative(const Cluster& cluster, std::unique_ptr<Predictor> predictor)
      : cluster_(cluster), predictor_(std::move(predictor)), planner_(cluster) {}

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const Seconds estimate = predictor_->predict(job, dispatcher.now()).run_time;
    Demand demand(job, cluster_);
    const Planned* last = !unplanned_.empty() ? &unplanned_.back() : queue_.empty() ? nullptr : &queue_.back();
    const bool is_alike = last != nullptr && !demand.spans_classes() && estimate == last->estimate &&
                          job.limit == last->job->limit && demand == *last->burst;
    unplanned_.push_back({&job, is_alike ? last->burst : std::make_shared<Demand>(std::move(demand)), estimate, {}});
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    planner_.on_finish(job, dispatcher.now());
    predictor_->on_finish(job, ending, dispatcher.now());
    room_was_freed_ = true;
  }

  void on_delayed_start(const RunningJob& job) override { planner_.on_delayed_start(job); }
  void on_machine_change() override { plan_is_broken_ = true; }

  void schedule(Dispatcher& dispatcher) override {
    now_ = dispatcher.now();
    planner_.begin_pass(dispatcher);
    if (planner_.correct_plan() || plan_is_broken_) plan_again();
    name_nodes_if_needed();
    if (std::exchange(room_was_freed_, false)) compress();
    plan_arrivals();
    if (start_due_jobs(dispatcher)) return;
    // A program has outlived its limit, or a search has taken other nodes than were planned.
    planner_.extend_overdue();
    plan_again();
    plan_arrivals();
    plan_is_broken_ = !start_due_jobs(dispatcher);
  }

 private:
  struct Planned {
    const JobRequest* job;                ///< Null once started.
    std::shared_ptr<const Demand> burst;  ///< The same for like jobs that came one after another.
    Seconds estimate;
    Reservation reservation;

    Inquiry inquiry() const { return {*job, *burst, estimate}; }
  };

  void reserve(Planned& planned, Seconds from) { planner_.move_up(planned.inquiry(), from, planned.reservation); }

  /// Each job in turn takes its earliest fit. Where cores are counted, a job like the one before it can beat that one's
  /// fit only by using its own reservation. So its search starts late, and is not needed at all if both held the same
  /// one and that one stayed.
  void compress() {
    const Planned* previous = nullptr;
    bool previous_stayed = false;
    for (Planned& planned : queue_) {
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

  /// A burst at the back of the queue reserves only as far as the other jobs' reservations reach. The rest of it can be
  /// in nobody's way until another job arrives, so a long array costs no more than a short one. Counted in one class,
  /// this changes no start.
  void plan_arrivals() {
    std::optional<Seconds> horizon;
    for (; !unplanned_.empty(); unplanned_.pop_front()) {
      const auto& burst = unplanned_.back().burst;
      if (!queue_.empty() && queue_.back().burst == burst && (names_nodes_ || burst->classes().size() == 1)) {
        if (!horizon) horizon = last_end_before(*burst);
        if (const Seconds start = queue_.back().reservation.start; start > now_ && start >= *horizon) return;
      }
      // The planner hears of the job only now, so that it cannot change how an earlier one is planned.
      planner_.on_arrival(*unplanned_.front().job, *unplanned_.front().burst);
      name_nodes_if_needed();
      reserve(queue_.emplace_back(std::move(unplanned_.front())), now_);
    }
  }

  Seconds last_end_before(const Demand& burst) const {
    Seconds end = now_;
    for (const Planned& planned : queue_) {
      if (planned.burst.get() != &burst) end = std::max(end, planned.reservation.end);
    }
    return end;
  }

  /// Begins a new plan, and returns the jobs by their starts in the old one.
  std::vector<Planned*> clear_plan() {
    planner_.plan_afresh();
    names_nodes_ = planner_.works_by_node();
    std::vector<Planned*> order;
    order.reserve(queue_.size());
    for (Planned& planned : queue_) order.push_back(&planned);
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

  /// False at the first job that is due and finds its place taken.
  bool start_due_jobs(Dispatcher& dispatcher) {
    Seconds next_start = kNever;
    bool started = false;
    bool is_as_planned = true;
    for (Planned& planned : queue_) {
      const Reservation& held = planned.reservation;
      if (held.start > now_) {
        next_start = std::min(next_start, held.start);
        continue;
      }
      const Decision decision{{held.grant, held.nodes}, planned.estimate};
      is_as_planned = is_as_planned && dispatcher.machine().allows(*planned.job, decision.allocation) &&
                      dispatcher.machine().has_power(*planned.job, held.grant);
      if (!is_as_planned) continue;
      const RunningJob& running = dispatcher.carry_out(*planned.job, decision);
      planner_.on_start(running, planned.estimate, &held);
      predictor_->on_start(running);
      planned.job = nullptr;
      started = true;
    }
    if (started) std::erase_if(queue_, [](const Planned& planned) { return planned.job == nullptr; });
    if (next_start < kNever) dispatcher.wake_at(next_start);
    return is_as_planned;
  }

  const Cluster& cluster_;
  std::unique_ptr<Predictor> predictor_;
  Planner planner_;
  std::vector<Planned> queue_;     ///< The jobs that have reserved, in order of arrival.
  std::deque<Planned> unplanned_;  ///< Those that came after them.
  Seconds now_ = 0;
  bool room_was_freed_ = false;
  bool plan_is_broken_ = true;
  bool names_nodes_ = false;
};

}  // namespace

std::unique_ptr<Policy> make_conservative(const Cluster& cluster, std::unique_ptr<Predictor> predictor) {
  return std::make_unique<Conservative>(cluster, std::move(predictor));
}

}  // namespace egret
