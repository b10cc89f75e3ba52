#include "models/planner/shadow.hpp"

#include <algorithm>

namespace egret {

void Shadow::protect(const Demand& head, bool by_node, const Dispatcher& dispatcher) {
  machine_ = &dispatcher.machine();
  head_ = head;
  by_node_ = by_node;
  time_ = by_node ? nodes_.reserve(head, *machine_) : time_by_count();
  if (time_ == -kNever) time_ = dispatcher.now();
  ends_.pass_until(time_);
}

void Shadow::claim_power(PowerClaim claim, Seconds now) {
  const PowerBudget& power = *machine_->power();
  const Seconds from = std::max(time_, now);
  claim_ = time_ == kNever || power.is_hopeless(claim, from) ? PowerClaim() : claim;
  const Seconds time = claim_.draw > 0 ? power.earliest(claim_, from, ends_.load()) : from;
  if (time == kNever) claim_ = {};  // The running jobs leave it no window before the cap falls for good.
  if (time == from || time == kNever) return;
  time_ = time;
  if (by_node_) nodes_.postpone(time_);
  ends_.pass_until(time_);
}

bool Shadow::spares_power(Microwatts draw, Seconds end) const {
  if (claim_.draw == 0 || end <= time_) return true;
  return machine_->power()->fits({claim_.draw + draw, std::min(claim_.span, end - time_)}, time_, ends_.load());
}

Seconds Shadow::time_by_count() {
  const auto first_time_that = [&](auto fits) {
    while (fits() && ends_.take_back_last()) continue;
    Seconds time = -kNever;
    while (!fits()) {
      if (!ends_.pass_next()) return kNever;
      time = ends_.passed_time();
    }
    return time;
  };
  if (head_.classes().size() != 1) return first_time_that([&] { return head_fits_by_count({}); });
  const ClassId home = head_.classes()[0];
  const int missing = head_.cores_in(home) - machine_->free_cores(home);
  return first_time_that([&] { return ends_.passed_cores(home) >= missing; });
}

bool Shadow::head_fits_by_count(const Grant& taken) const {
  const auto free_then = [&](ClassId node_class) {
    int cores = machine_->free_cores(node_class) + ends_.passed_cores(node_class);
    for (const ClassShare& share : taken) cores -= share.node_class == node_class ? share.cores : 0;
    return cores;
  };
  return head_.first_of_pools([&](Demand::Pool pool) { return head_.count_out(pool, free_then); });
}

int Shadow::spare_cores() const {
  int cores = machine_->free_cores() - head_.cores();
  for (ClassId id = 0; id < machine_->cluster().class_count(); ++id) {
    cores += ends_.passed_cores(id) - std::min(0, machine_->free_cores(id));
  }
  if (claim_.draw == 0) return cores;
  const PowerBudget& power = *machine_->power();
  return std::min(cores,
                  power.cores_for(power.headroom(time_) + ends_.load().steps_from(time_).front().free - claim_.draw));
}

bool Shadow::spares_head(const JobRequest& job, const Allocation& allocation) {
  if (!by_node_) return head_fits_by_count(allocation.grant);
  std::vector<NodeShare> shares = allocation.nodes;
  if (shares.empty()) {
    if (!machine_->fits(job, allocation.grant)) return false;
    CoreSet cores;
    machine_->choose_cores(job, allocation.grant, cores);
    for_each_share(job, machine_->cluster(), cores, [&](const NodeShare& share) { shares.push_back(share); });
  }
  nodes_.catch_up();
  for (const NodeShare& share : shares) nodes_.suppose(share, 1);
  const bool fits = nodes_.head_fits();
  for (const NodeShare& share : shares) nodes_.suppose(share, -1);
  return fits;
}

void Shadow::offer_spare(NodePicker& picker, NodeId node, ClassId node_class, Room free) {
  nodes_.catch_up();
  // A node that spares no core at all is the usual case, so the smallest share is tried first.
  if (!nodes_.spares(node, node_class, picker.least(node_class))) return;
  while (const auto share = picker.share_of(node_class, free)) {
    if (nodes_.spares(node, node_class, *share)) {
      nodes_.suppose({node, *share}, 1);
      return picker.add(node, node_class, *share);
    }
    free.cores = share->cores - 1;
  }
}

void Shadow::forget(const NodePicker& picker) {
  for (const NodeShare& share : picker.shares()) nodes_.suppose(share, -1);
}

}  // namespace egret
