#pragma once

#include <unordered_map>

#include "models/planner/planner.hpp"
#include "models/policies/sizes/sizing.hpp"

namespace egret {

/// Sizes for a policy that keeps a plan. A flexible job reserves in the least size that its rule allows. When that
/// starts, it takes a larger one if it delays nobody.
class SizedReservations {
 public:
  struct Wider {
    JobRequest job;
    Seconds estimate;
    Reservation place;
  };

  SizedReservations(Sizing rules, Planner& planner) : sizing(std::move(rules)), planner_(planner) {}

  void on_arrival(const JobRequest& job, const Estimate& estimate, const Dispatcher& dispatcher) {
    sizing.tell(&SizeRule::on_arrival, job, estimate, dispatcher);
    jobs_[job.id] = {&job, estimate, sizing.sizes_of(job, dispatcher)};
    arrivals_.push_back(job.id);
  }
  void on_start(const RunningJob& job, const Dispatcher& dispatcher) {
    sizing.tell(&SizeRule::on_start, job, jobs_.at(job.request->id).estimate, dispatcher);
  }
  void on_finish(const RunningJob& job, const Ending& ending, const Dispatcher& dispatcher) {
    sizing.tell(&SizeRule::on_finish, job, ending, dispatcher);
  }

  /// The next arrival in the size in which it is to reserve, and its estimate there. `prepare` first readies the plan.
  template <class Prepare>
  std::optional<std::pair<const JobRequest*, Estimate>> take_arrival(const Dispatcher& dispatcher, Prepare prepare) {
    if (arrivals_.empty()) return std::nullopt;
    Known& own = jobs_.at(arrivals_.front());
    arrivals_.pop_front();
    if (own.sizes == nullptr) return std::pair(own.asked, own.estimate);
    prepare(Sizing::in_size(*own.asked, sizing.most_of(*own.sizes), dispatcher));
    const auto planned_end = [&](int cores) { return earliest(own, cores, dispatcher).place.end; };
    const SizeRange range = sizing.choose({*own.asked, *own.sizes, own.estimate, dispatcher, 0, -kNever, planned_end});
    own.reserved = dispatcher.in_size(*own.asked, range.least);
    own.most = range.most;
    return std::pair(&own.reserved,
                     Estimate::of(own.reserved, own.estimate.run_time * own.sizes->time_factor(range.least)));
  }

  /// For a job whose reservation is due. If there is a result, the plan holds that in its place.
  std::optional<Wider> widen(const Inquiry& asked, const Reservation& held, const Dispatcher& dispatcher) {
    const Known& own = jobs_.at(asked.job.id);
    if (own.sizes == nullptr || own.most == asked.job.cores) return std::nullopt;
    const Machine& machine = dispatcher.machine();
    const auto starts_now = [&](int cores) {
      const auto [job, estimate, place] = earliest(own, cores, dispatcher);
      return place.start == dispatcher.now() && machine.allows(job, {place.grant, place.nodes}) &&
             machine.has_power(job, place.grant) && !dispatcher.is_held(job);
    };
    planner_.release(asked.job, held);
    const int most = std::min(own.most, own.sizes->round_down(machine.usable_cores(dispatcher.terms().island)));
    const auto cores = own.sizes->largest_that(asked.job.cores + own.sizes->step, most, starts_now);
    auto wider = cores ? std::optional(earliest(own, *cores, dispatcher)) : std::nullopt;
    wider ? planner_.hold(wider->job, wider->place) : planner_.hold(asked.job, held);
    return wider;
  }

  /// `job` and the decision's estimate are in the size in which it is to run.
  const RunningJob& carry_out(const JobRequest& job, Decision decision, Dispatcher& dispatcher) const {
    const Known& own = jobs_.at(job.id);
    if (own.sizes != nullptr) decision.molded = &job;
    decision.estimate = own.estimate.run_time;
    return dispatcher.carry_out(*own.asked, decision);
  }

  const Sizing sizing;

 private:
  struct Known {
    const JobRequest* asked;
    Estimate estimate;
    const Sizes* sizes;
    JobRequest reserved{};
    int most = 0;
  };

  Wider earliest(const Known& own, int cores, const Dispatcher& dispatcher) const {
    const Sized sized = Sizing::in_size(*own.asked, cores, dispatcher);
    const Seconds estimate = Estimate::of(sized.job, own.estimate.run_time * sized.time_factor).run_time;
    return {sized.job, estimate, planner_.earliest({sized.job, sized.demand, estimate}, dispatcher.now())};
  }

  Planner& planner_;
  std::unordered_map<JobId, Known> jobs_;
  std::deque<JobId> arrivals_;  ///< That have no size yet.
};

}  // namespace egret
