#include "models/policies/conservative.hpp"

#include <algorithm>

#include "models/policies/plan.hpp"
#include "models/policies/shadow.hpp"

namespace egret {
namespace {

class Conservative final : public Policy {
 public:
  Conservative(const Cluster& cluster, std::unique_ptr<Predictor> predictor)
      : predictor_(std::move(predictor)), ends_(cluster), shadow_(ends_), plan_(cluster, cluster.by_speed()) {}

  void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) override {
    const Seconds estimate = predictor_->predict(job, dispatcher.now()).run_time;
    const ClassSet homes = dispatcher.machine().cluster().homes(job);
    const auto is_alike = [&](const Planned& other) {
      return homes != 0 && homes == other.homes && estimate == other.estimate && job.cores == other.job->cores &&
             job.memory_per_core == other.job->memory_per_core;
    };
    queue_.push_back(
        {&job, !queue_.empty() && is_alike(queue_.back()) ? queue_.back().burst : job.id, estimate, homes, {}});
  }

  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) override {
    plan_.release(*job.request, {dispatcher.now(), ends_.end_of(job), job.grant});
    ends_.remove(job);
    predictor_->on_finish(job, ending, dispatcher.now());
    first_to_plan_ = 0;
  }

  void on_delayed_start(const RunningJob& job) override {
    ends_.restart(job);
    plan_is_broken_ = true;
  }

  void on_machine_change() override { plan_is_broken_ = true; }

  void schedule(Dispatcher& dispatcher) override {
    const Seconds now = dispatcher.now();
    if (ends_.correct(now) || plan_is_broken_) plan_again(dispatcher);
    plan_.forget_before(now);
    compress(now);
    start_due_jobs(dispatcher);
    first_to_plan_ = queue_.size();
  }

 private:
  struct Planned {
    const JobRequest* job;  ///< Null once started.
    JobId burst;            ///< The same for like jobs that came one after another.
    Seconds estimate;
    ClassSet homes;
    Reservation reservation;
  };

  void reserve(Planned& planned, Seconds from) {
    plan_.reserve_earliest(*planned.job, planned.homes, planned.estimate, from, planned.reservation);
  }

  /// Each job in turn takes its earliest fit. A job like the one before it can beat that one's fit only by using its
  /// own reservation, so its search starts late, and is not needed at all if both held the same one and that one
  /// stayed.
  void compress(Seconds now) {
    const Planned* previous = nullptr;
    bool previous_stayed = false;
    for (Planned& planned : std::span(queue_).subspan(first_to_plan_)) {
      const Reservation& held = planned.reservation;
      const Seconds start = held.start;
      if (previous == nullptr || previous->burst != planned.burst || start == kNever) {
        reserve(planned, now);
      } else if (!previous_stayed || previous->reservation.start != start ||
                 previous->reservation.grant != held.grant) {
        reserve(planned, std::max(now, std::min(previous->reservation.start, start - (held.end - start))));
      }
      previous = &planned;
      previous_stayed = held.start == start;
    }
  }

  /// After a late start, a failure or an estimate that ran out, the jobs reserve again in their planned order.
  void plan_again(const Dispatcher& dispatcher) {
    plan_.rebuild(dispatcher, ends_);
    std::vector<Planned*> order;
    order.reserve(queue_.size());
    for (Planned& planned : queue_) order.push_back(&planned);
    std::ranges::stable_sort(order, {}, [](const Planned* planned) { return planned->reservation.start; });
    for (Planned* planned : order) {
      planned->reservation = {};
      reserve(*planned, dispatcher.now());
    }
    first_to_plan_ = queue_.size();
    plan_is_broken_ = false;
  }

  void start_due_jobs(Dispatcher& dispatcher) {
    Seconds next_start = kNever;
    bool started = false;
    for (Planned& planned : queue_) {
      if (planned.reservation.start > dispatcher.now()) {
        next_start = std::min(next_start, planned.reservation.start);
      } else {
        started |= try_start(planned, dispatcher);
      }
    }
    if (started) std::erase_if(queue_, [](const Planned& planned) { return planned.job == nullptr; });
    if (next_start < kNever) dispatcher.wake_at(next_start);
  }

  /// The plan sums memory over a class, so a job that is due may find it scattered. The first such job is then
  /// protected node by node, as EASY's head is.
  bool try_start(Planned& planned, Dispatcher& dispatcher) {
    const JobRequest& job = *planned.job;
    const auto& [start, end, grant] = planned.reservation;
    if (!dispatcher.machine().fits(job, grant)) {
      if (!plan_is_broken_) shadow_.reserve(job, planned.homes, dispatcher);
      plan_is_broken_ = true;
      return false;
    }
    if (plan_is_broken_ && end > shadow_.time() && !shadow_.leaves_room(job, grant)) return false;
    const RunningJob& running = dispatcher.start(job, grant, planned.estimate);
    ends_.add(running, planned.estimate);
    shadow_.on_start();
    predictor_->on_start(running);
    // A spread job may not need the slowest class that it was planned for.
    if (ends_.end_of(running) < end) plan_.release(job, {ends_.end_of(running), end, grant});
    planned.job = nullptr;
    return true;
  }

  std::unique_ptr<Predictor> predictor_;
  ExpectedEnds ends_;
  Shadow shadow_;
  Plan plan_;
  std::vector<Planned> queue_;
  std::size_t first_to_plan_ = 0;  ///< The jobs before it cannot have a better fit than their reservation.
  bool plan_is_broken_ = true;
};

}  // namespace

std::unique_ptr<Policy> make_conservative(const Cluster& cluster, std::unique_ptr<Predictor> predictor) {
  return std::make_unique<Conservative>(cluster, std::move(predictor));
}

}  // namespace egret
