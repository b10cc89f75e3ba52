#include <algorithm>
#include <deque>
#include <utility>

#include "models/core/containers.hpp"
#include "models/planner/planner.hpp"
#include "models/policies/backfill/trials.hpp"

namespace egret {
namespace {

class Conservative final : public Policy {
 public:
  Conservative(const Cluster& cluster, BackfillingRules rules)
      : cluster_(cluster),
        predictor_(rules.predictor ? std::move(rules.predictor) : make_request_predictor()),
        order_(std::move(rules.queue_order)),
        starvation_(rules.starvation),
        depth_(rules.depth),
        has_bursts_(!order_ && !rules.trials && rules.depth == std::numeric_limits<int>::max()),
        planner_(cluster) {
    if (rules.trials) trials_.emplace(cluster, *rules.trials, planner_);
  }

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    if (trials_ && trials_->is_stopping()) return;  // It has kept its place.
    const Seconds estimate = predictor_->predict(job, dispatcher.now()).run_time;
    Demand demand(job, cluster_);
    const Planned* last = !unplanned_.empty() ? &unplanned_.back() : queue_.empty() ? nullptr : &queue_.back();
    const bool is_alike = has_bursts_ && last != nullptr && !demand.spans_classes() && estimate == last->estimate &&
                          job.limit == last->job->limit && demand == *last->burst;
    unplanned_.push_back({&job, is_alike ? last->burst : std::make_shared<Demand>(std::move(demand)), estimate, {}});
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    planner_.on_finish(job, dispatcher.now());
    predictor_->on_finish(job, ending, dispatcher.now());
    room_was_freed_ = true;
    if (!trials_) return;
    trials_->on_finish(job, dispatcher.now());
    if (!trials_->is_stopping()) forget(job.request->id);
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
    if (plan_is_broken_) plan_again();
    name_nodes_if_needed();
    if (order_) sort_queue();
    if (std::exchange(room_was_freed_, false)) compress();
    if (!start_due_jobs(dispatcher)) {
      // A program has outlived its limit, or a search has taken other nodes than were planned.
      planner_.extend_overdue();
      plan_again();
      plan_is_broken_ = !start_due_jobs(dispatcher);
    }
    if (!has_bursts_) fill_gaps(dispatcher);
    if (trials_) trials_->ask_for_pass(dispatcher);
  }

  std::optional<WaitReason> why_waiting(const JobRequest& /*job*/, bool fits) const override {
    return fits ? std::optional(WaitReason{"it fitted, but would have delayed another job's reservation"})
                : std::nullopt;
  }

 private:
  struct Planned {
    const JobRequest* job;                ///< Null once started.
    std::shared_ptr<const Demand> burst;  ///< The same for like jobs that came one after another.
    Seconds estimate;
    Reservation reservation;
    std::optional<Seconds> tried_until{};  ///< While it is on trial.

    Inquiry inquiry() const { return {*job, *burst, estimate}; }
  };

  void reserve(Planned& planned, Seconds from) {
    planner_.move_up(planned.inquiry(), std::max(from, planned.tried_until.value_or(from)), planned.reservation);
  }

  void sort_queue() {
    const auto rank = [&](const Planned& planned) {
      const JobRequest& job = *planned.job;
      const double score =
          now_ - job.submit >= starvation_ ? kNever : order_(job, Estimate::of(job, planned.estimate), now_);
      return std::tuple(-score, job.submit, job.id);
    };
    std::ranges::sort(queue_, {}, rank);
    std::ranges::sort(unplanned_, {}, rank);
  }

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
    for (; !unplanned_.empty() && std::ssize(queue_) < depth_; unplanned_.pop_front()) {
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
  bool start(Planned& planned, const Reservation& held, Dispatcher& dispatcher) {
    const Decision decision{{held.grant, held.nodes}, planned.estimate};
    const Machine& machine = dispatcher.machine();
    if (!machine.allows(*planned.job, decision.allocation) || !machine.has_power(*planned.job, held.grant))
      return false;
    const RunningJob& running = dispatcher.carry_out(*planned.job, decision);
    planner_.on_start(running, planned.estimate, &held);
    predictor_->on_start(running);
    planned.job = nullptr;
    return true;
  }

  /// Each that starts leaves a reservation to another job. False at the first that finds its place taken.
  bool start_due_jobs(Dispatcher& dispatcher) {
    Seconds next_start = kNever;
    bool is_as_planned = true;
    for (bool looks_again = true; looks_again;) {
      plan_arrivals();
      bool started = false;
      for (Planned& planned : queue_) {
        if (planned.reservation.start > now_) {
          next_start = std::min(next_start, planned.reservation.start);
        } else if (is_as_planned && !planned.tried_until) {
          is_as_planned = start(planned, planned.reservation, dispatcher);
          started = started || is_as_planned;
        }
      }
      if (started) std::erase_if(queue_, has_started);
      looks_again = started && is_as_planned && !has_bursts_ && !unplanned_.empty();
    }
    if (next_start < kNever) dispatcher.wake_at(next_start);
    return is_as_planned;
  }

  /// Starts the jobs beyond the depth that delay no reservation, and then tries those that still wait.
  void fill_gaps(Dispatcher& dispatcher) {
    for (Planned& planned : unplanned_) {
      if (planned.tried_until) continue;
      planner_.on_arrival(*planned.job, *planned.burst);
      name_nodes_if_needed();
      const bool may_fit = planned.job->cores <= dispatcher.machine().usable_cores();
      const Reservation found = may_fit ? planner_.earliest(planned.inquiry(), now_) : Reservation();
      if (found.start == now_) {
        planner_.hold(*planned.job, found);
        if (start(planned, found, dispatcher)) continue;
        planner_.release(*planned.job, found);
      }
      if (depth_ == 0) break;
    }
    std::erase_if(unplanned_, has_started);
    if (!trials_ || depth_ == 0) return;
    const auto try_job = [&](Planned& planned) {
      auto gap = planned.tried_until ? std::nullopt
                                     : trials_->find_gap(planned.inquiry(), planned.reservation.start, dispatcher);
      if (!gap) return;
      const RunningJob& job = dispatcher.carry_out(*planned.job, {*std::move(gap), planned.estimate});
      predictor_->on_start(job);
      planned.tried_until = trials_->begin(job, *planned.burst);
    };
    std::ranges::for_each(queue_, try_job);
    std::ranges::for_each(unplanned_, try_job);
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

  static bool has_started(const Planned& planned) { return planned.job == nullptr; }

  Planned* find(JobId job) {
    const auto is_it = [&](const Planned& planned) { return planned.job->id == job; };
    if (const auto found = std::ranges::find_if(queue_, is_it); found != queue_.end()) return &*found;
    const auto found = std::ranges::find_if(unplanned_, is_it);
    return found != unplanned_.end() ? &*found : nullptr;
  }

  /// A job that was on trial needs its reservation no longer.
  void forget(JobId job) {
    Planned* const planned = find(job);
    if (planned == nullptr) return;
    planner_.release(*std::exchange(planned->job, nullptr), planned->reservation);
    std::erase_if(queue_, has_started);
    std::erase_if(unplanned_, has_started);
    room_was_freed_ = true;
  }

  const Cluster& cluster_;
  std::unique_ptr<Predictor> predictor_;
  QueueOrder order_;
  Seconds starvation_;
  int depth_;
  bool has_bursts_;  ///< Like jobs are planned alike, which holds only under the plain rules.
  Planner planner_;
  std::optional<GapTrials> trials_;
  std::vector<Planned> queue_;     ///< The jobs that have reserved, in queue order.
  std::deque<Planned> unplanned_;  ///< Those that came after them.
  Seconds now_ = 0;
  bool room_was_freed_ = false;
  bool plan_is_broken_ = true;
  bool names_nodes_ = false;
};

}  // namespace

std::unique_ptr<Policy> make_conservative(const Cluster& cluster, BackfillingRules rules) {
  return std::make_unique<Conservative>(cluster, std::move(rules));
}

}  // namespace egret
