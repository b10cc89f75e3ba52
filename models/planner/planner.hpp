#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>

#include "models/planner/plan.hpp"
#include "models/planner/shadow.hpp"

namespace egret {

/// A waiting job, as a policy puts it to the planner.
struct Inquiry {
  const JobRequest& job;
  const Demand& demand;
  Seconds estimate;  ///< At the reference speed: how long others may count on it to run.
};

/// What fits where, now and later, in cores, memory, GPUs and watts. A policy tells it of each arrival, start and end,
/// and asks it for places.
///
/// It counts the cores of each class while that is exact. Once a job has arrived for which it is not, or if the site
/// has a calendar, it works node by node.
class Planner {
 public:
  explicit Planner(const Cluster& cluster);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;

  void on_arrival(const JobRequest& job, const Demand& demand);
  /// `reserved` is the reservation that it starts on, if any.
  void on_start(const RunningJob& job, Seconds estimate, const Reservation* reserved = nullptr);
  /// The job's nodes count as free after `length`, until the policy says otherwise.
  void on_trial(const RunningJob& job, Seconds length);
  void on_delayed_start(const RunningJob& job) { ends_.restart(job); }
  void on_finish(const RunningJob& job, Seconds now);
  /// Comes before any question of a pass.
  void begin_pass(const Dispatcher& dispatcher) {
    dispatcher_ = &dispatcher;
    machine_ = &dispatcher.machine();
    power_ = machine_->power();
    now_ = dispatcher.now();
    island_ = island_ ? island_ : dispatcher.terms().island;
    by_node_ = by_node_ || machine_->works_by_node(*island_);
  }
  bool works_by_node() const { return by_node_; }

  // Now.
  /// False if no job of this demand could start, however short.
  bool has_room(const Demand& demand) const;
  /// Finds a place in the first class that has one, with no regard to other waiting jobs.
  bool fit(const Inquiry& asked, Allocation& place) const;

  // Beside blocked heads.

  /// Finds the earliest time at which the head fits, and keeps it in view for the rest of the pass.
  void protect(const Inquiry& head);
  /// The same for a further head. One that competes with an earlier head gets a reservation in the plan, after that
  /// one's.
  void protect_too(const Inquiry& head);
  bool competes(const Demand& demand) const { return power_ != nullptr || (claimed_ & demand.class_set()) != 0; }
  /// Of the first head that wants any of these classes, or the same power. kNever if there is none.
  Seconds shadow_time(ClassSet classes = kAnyClass) const;
  /// For a single head: no wider job can run past its time.
  int spare_cores() const {
    return heads_[0]->has_shadow ? heads_[0]->shadow.spare_cores() : machine_->usable_cores(*island_);
  }
  bool spares_head(const JobRequest& job, const Allocation& allocation) {
    return spares_power(job, allocation.grant, kNever) && spares_nodes(job, allocation, kAnyClass);
  }
  /// Finds a place now that delays no reservation of the plan, and that accepts(is_safe) takes. It is safe if it also
  /// leaves the heads their times. With `only_safe`, it need not look for any other.
  template <class Accepts>
  bool fit_beside_head(const Inquiry& asked, bool only_safe, Allocation& place, Accepts accepts) {
    return asked.demand.first_of_zones([&](Demand::Zone zone) {
      bool is_safe = false;
      return place_beside_head(asked, zone, only_safe, place, is_safe) && accepts(is_safe);
    });
  }
  /// The same for a job whose trial is over, on the nodes that it has. `estimate` counts from its start.
  template <class Accepts>
  bool stays_beside_head(const RunningJob& job, Seconds estimate, Accepts accepts) {
    Allocation place;
    bool is_safe = false;
    return keep_beside_head(job, estimate, place, is_safe) && accepts(place, is_safe);
  }

  // Later: a plan of any number of reservations. It lasts until the next plan_afresh() or protect().
  /// Begins a plan that holds only the running jobs.
  void plan_afresh();
  /// Corrects the estimates that have run out. True if that, or a start that came late, has made the plan wrong.
  bool correct_plan();
  /// Counts on each job that has outlived its limit to run a little longer, from the next plan on.
  void extend_overdue() { ends_.extend_overdue(now_); }
  /// The job's earliest fit at or after `from`, which is not reserved by this.
  Reservation earliest(const Inquiry& asked, Seconds from) const;
  /// Over all classes.
  std::int64_t free_cores_at(Seconds time) const { return counts_.free_cores_at(time); }
  void hold(const JobRequest& job, const Reservation& reservation) { add(job, reservation, -1); }
  void release(const JobRequest& job, const Reservation& reservation);
  /// The job takes its earliest fit at or after `from`. A `reservation` that it has never moves to a later time.
  void move_up(const Inquiry& asked, Seconds from, Reservation& reservation);
  /// Whether like jobs can move up together, in waves.
  bool plans_waves(const Demand& demand) const {
    return planning_ == Planning::kByCount && power_ == nullptr && counts_.counts_only_cores(demand);
  }
  void move_up(const Inquiry& asked, Seconds from, std::vector<Wave>& waves) {
    counts_.move_up(asked.demand, asked.estimate, from, waves);
  }
  /// Whether a job whose trial is over delays no reservation if it runs until `estimate` after its start.
  bool leaves_its_nodes(const RunningJob& job, Seconds estimate) const {
    return is_unreserved(job, std::nextafter(now_, kNever), cluster_.end_time(job.start, estimate, job.slowest_class));
  }
  /// Holds a reservation of a plan that only counted, on named nodes at the same time. Give them by ascending start.
  void hold_by_node(const Inquiry& asked, Reservation& reservation);

 private:
  /// One that shares no class with an earlier one.
  struct Head {
    Shadow shadow;
    const JobRequest* job = nullptr;
    Seconds estimate = 0;
    ClassSet classes = 0;
    Seconds time = 0;
    bool has_shadow = true;  ///< False if the plan alone keeps its time.
    bool is_planned = false;
  };

  /// What a class has for loose jobs with one amount of memory per core. A pass asks for each width that waits, and the
  /// answer is the same for all.
  struct LooseCores {
    std::optional<int> free;
    int sparing = std::numeric_limits<int>::max();  ///< Of those, no more spare the head.
  };

  static bool take_if_found(std::optional<Allocation> found, Allocation& place) {
    if (!found) return false;
    place = *std::move(found);
    return true;
  }

  std::span<const std::unique_ptr<Head>> heads() const { return {heads_.data(), head_count_}; }
  void add_head(const Inquiry& asked);
  Seconds add_to_plan(Head& head);
  /// The classes of the heads that a job could delay if it ran until then.
  ClassSet at_risk_by(Seconds end) const;
  bool spares_nodes(const JobRequest& job, const Allocation& allocation, ClassSet at_risk);

  NodePlan::Stay stay_in(const Inquiry& asked, Demand::Zone zone) const;
  bool count_in(const Demand& demand, Demand::Zone zone, Grant* grant = nullptr) const {
    return demand.count_out(zone, [&](ClassId id) { return machine_->free_cores(id); }, grant);
  }
  /// Whether it takes any cores of one class that have memory enough.
  bool is_loose(const Demand& demand, Demand::Zone zone) const {
    return demand.nodes() == 0 && !demand.is_intricate() && zone.size() == 1 && machine_->calendar().empty();
  }
  LooseCores& loose_cores(const Demand& demand, ClassId node_class) const;
  int free_loose_cores(const Demand& demand, ClassId node_class) const;
  std::optional<Allocation> pick_in(const Inquiry& asked, Demand::Zone zone, ClassSet at_risk = 0) const;
  bool place_beside_head(const Inquiry& asked, Demand::Zone zone, bool only_safe, Allocation& place, bool& is_safe);
  bool keep_beside_head(const RunningJob& job, Seconds estimate, Allocation& place, bool& is_safe);
  bool spares_power(const JobRequest& job, const Grant& grant, Seconds end) const {
    return power_ == nullptr || heads_[0]->shadow.spares_power(power_->claim(job, grant, 0).draw, end);
  }
  bool is_unreserved(const RunningJob& job, Seconds from, Seconds end) const;
  bool has_planned_power(const JobRequest& job, const Grant& grant, Seconds end) const;
  Reservation earliest_room(const Inquiry& asked, Seconds from) const;
  Reservation earliest_by_node(const Inquiry& asked, Seconds from, Seconds before, std::uint64_t searched_at) const;
  bool could_move_up(const Inquiry& asked, Seconds from, const Reservation& held) const;
  /// Holds (-1) or releases (1) it in the plan.
  void add(const JobRequest& job, const Reservation& reservation, int sign);
  Reservation holding_of(const RunningJob& job, Seconds from) const;

  const Cluster& cluster_;
  Counting counting_;
  bool by_node_ = false;
  ExpectedEnds ends_;
  std::vector<std::unique_ptr<Head>> heads_;  ///< Those past the count are kept for later passes.
  std::size_t head_count_ = 0;
  ClassSet claimed_ = 0;                                           ///< By any head of this pass.
  mutable std::map<std::pair<ClassId, Bytes>, LooseCores> loose_;  ///< By class and memory per core.
  mutable std::uint64_t loose_at_ = 0;                             ///< The Machine::version() for which those hold.

  enum class Planning { kNone, kByCount, kByNode };
  Planning planning_ = Planning::kNone;
  std::uint64_t planned_revision_ = 0;
  Plan counts_;
  NodePlan nodes_;
  Profile load_;  ///< What the plan takes of the power budget.

  const Dispatcher* dispatcher_ = nullptr;
  const Machine* machine_ = nullptr;
  const PowerBudget* power_ = nullptr;
  std::optional<int> island_;
  Seconds now_ = 0;
};

}  // namespace egret
