#pragma once

#include "models/planner/policy.hpp"

namespace egret {

/// The first place on this machine for the job. With `by_node` it names its nodes. It leaves power out.
inline std::optional<Allocation> first_place(const Machine& machine, const JobRequest& job, const Demand& demand,
                                             bool by_node) {
  return demand.first_of_zones([&](Demand::Zone zone) -> std::optional<Allocation> {
    Allocation counted;
    if (!demand.count_out(zone, [&](ClassId id) { return machine.free_cores(id); }, &counted.grant))
      return std::nullopt;
    return by_node ? machine.place_by_node(demand, zone, job.limit) : counted;
  });
}

/// The machine as it would be if some running jobs left, and some waiting ones took their room.
class Draft {
 public:
  explicit Draft(const Cluster& cluster) : machine_(cluster) {}

  void begin(const Machine& machine, bool by_node) {
    machine_ = machine;
    by_node_ = by_node;
    drawn_ = 0;
  }

  /// Gives the job a place, if there is one.
  std::optional<Allocation> add(const JobRequest& job, const Demand& demand) {
    auto place = first_place(machine_, job, demand, by_node_);
    const PowerBudget* const power = machine_.power();
    if (!place || (power != nullptr && !draws(power->claim(job, place->grant, job.limit)))) return std::nullopt;
    machine_.promise(job, place->grant, place->nodes);
    return place;
  }

  void remove(const RunningJob& job) {
    machine_.withdraw_promise(*job.request, job.grant, shares(job));
    drawn_ -= job.draw;
  }

  /// For a job that was removed. False if another has its room.
  bool put_back(const RunningJob& job) {
    const auto has_cores = [&](const ClassShare& share) {
      return share.cores <= machine_.free_cores(share.node_class);
    };
    const auto has_room = [&](const NodeShare& share) {
      const Room free = machine_.room(share.node);
      return free.holds(share.room) && free.tenancy.admits(job.request->shape);
    };
    if (!std::ranges::all_of(job.grant, has_cores)) return false;
    const std::vector<NodeShare> own = shares(job);
    if (!std::ranges::all_of(own, has_room) || (machine_.power() != nullptr && !draws({job.draw, 0}))) return false;
    machine_.promise(*job.request, job.grant, own);
    return true;
  }

 private:
  std::vector<NodeShare> shares(const RunningJob& job) const {
    return by_node_ ? shares_of(job, machine_.cluster()) : std::vector<NodeShare>();
  }

  /// Counts the claim, if it fits.
  bool draws(PowerClaim claim) {
    const Microwatts sum = drawn_ + claim.draw;
    if (sum > 0 && !machine_.power()->has_room({sum, claim.span}, machine_.now())) return false;
    drawn_ = sum;
    return true;
  }

  Machine machine_;
  bool by_node_ = false;
  Microwatts drawn_ = 0;  ///< On top of what the real jobs draw.
};

}  // namespace egret
