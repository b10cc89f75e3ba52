#include "models/planner/power_budget.hpp"

#include <algorithm>

namespace egret {
namespace {

/// Down, so that jobs which add up to the cap exactly do fit.
Microwatts to_draw(double watts) { return static_cast<Microwatts>(watts * 1e6); }

}  // namespace

PowerBudget::PowerBudget(const Cluster& cluster, Profile headroom, std::vector<double> core_watts, Seconds lead)
    : cluster_(&cluster),
      headroom_(std::move(headroom)),
      lasting_(headroom_.steps_from(kNever).front().free),
      is_constant_(headroom_.steps_from(-kNever).size() == 1),
      core_watts_(std::move(core_watts)),
      cores_per_draw_(1 / std::max(1e-9, 1e6 * std::ranges::min(core_watts_))),
      lead_(lead) {}

double PowerBudget::gpu_watts(const JobShape* shape, ClassId node_class) const {
  return shape == nullptr ? 0 : shape->gpus * cluster_->classes()[node_class].accelerator_watts;
}

PowerClaim PowerBudget::claim(const JobRequest& job, const Grant& grant, Seconds time) const {
  double cores = 0;
  double gpus = 0;
  Seconds span = 0;
  for (const auto [id, count] : grant) {
    cores += count * core_watts_[id];
    gpus = std::max(gpus, gpu_watts(job.shape, id));
    span = std::max(span, cluster_->duration(time, id));
  }
  return {to_draw(cores + gpus), lead_ + span};
}

PowerClaim PowerBudget::most_claim(const Demand& demand, Seconds time) const {
  double cores = 0;
  double gpus = 0;
  Seconds span = 0;
  for (const ClassId id : demand.classes()) {
    cores = std::max(cores, demand.cores_in(id) * core_watts_[id]);
    gpus = std::max(gpus, gpu_watts(demand.shape(), id));
    span = std::max(span, cluster_->duration(time, id));
  }
  if (demand.spans_classes() && !demand.is_exclusive()) {  // The hungriest class may not have so many cores.
    std::vector<ClassId> hungriest(demand.classes().begin(), demand.classes().end());
    std::ranges::sort(hungriest, std::greater(), [&](ClassId id) { return core_watts_[id]; });
    cores = 0;
    for (int missing = demand.cores(); const ClassId id : hungriest) {
      const int taken = std::min(missing, cluster_->classes()[id].total_cores());
      cores += taken * core_watts_[id];
      missing -= taken;
    }
  }
  return {to_draw(cores + gpus), lead_ + span};
}

Seconds PowerBudget::earliest(PowerClaim claim, Seconds from, const Profile& load, Seconds latest) const {
  std::span<const Profile::Step> caps = headroom_.steps_from(from);
  std::span<const Profile::Step> loads = load.steps_from(from);
  const auto end_of = [](std::span<const Profile::Step> steps) { return steps.size() > 1 ? steps[1].time : kNever; };
  Seconds start = from;
  for (Seconds end = cluster_->grid().after(start, claim.span); start <= latest;) {
    const Seconds next = std::min(end_of(caps), end_of(loads));
    if (caps.front().free + loads.front().free < claim.draw) {
      start = next;
      if (start == kNever) break;
      end = cluster_->grid().after(start, claim.span);
    } else if (end <= next) {
      return start;
    }
    if (end_of(caps) == next) caps = caps.subspan(1);
    if (end_of(loads) == next) loads = loads.subspan(1);
  }
  return kNever;
}

bool PowerBudget::has_room(PowerClaim claim, Seconds now) const {
  if (is_constant_) return held_ + claim.draw <= lasting_;
  return held_ + claim.draw <= headroom(now) && fits(claim, now, load_);
}

void PowerBudget::hold(Microwatts draw, Seconds deadline, int sign) {
  held_ += sign * draw;
  if (!is_constant_) load_.add_until(deadline, -sign * draw);
}

}  // namespace egret
