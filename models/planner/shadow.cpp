#include "models/planner/shadow.hpp"

#include <algorithm>
#include <cmath>

namespace egret {
namespace {

constexpr std::size_t kLastSlot = std::numeric_limits<std::size_t>::max();

}  // namespace

[[gnu::always_inline]] inline Demand::Supply NodeShadow::supply_then(NodeId node, ClassId node_class, int times,
                                                                     const Room& more) const {
  const Room& freed = freed_[node];
  if (head_.is_intricate() || machine_->rooms().empty()) [[unlikely]]
    return head_.supply(node_class, machine_->room(node).plus(1, freed).plus(times, more));
  const Room& free = machine_->rooms()[node];
  return head_.plain_supply(node_class, free.cores + freed.cores + times * more.cores,
                            free.memory + freed.memory + times * more.memory,
                            free.gpus + freed.gpus + times * more.gpus);
}

Seconds NodeShadow::reserve(const Demand& head, const Machine& machine) {
  if (machine_ != &machine || !is_current(0)) {
    machine_ = &machine;
    head_ = head;
    restart();
  } else if (head != head_) {
    head_ = head;
    count_supplies();
  }
  while (head_fits() && take_back_last()) continue;
  if (head_fits()) return -kNever;
  pass_until_head_fits();
  return head_fits() ? cursor_ : kNever;
}

void NodeShadow::postpone(Seconds time) {
  const auto& ends = ends_.jobs_by_end();
  for (auto next = ends.upper_bound({cursor_, kLastSlot}); next != ends.end() && next->first <= time; ++next)
    pass(*next, 1);
  cursor_ = time;
}

bool NodeShadow::is_current(std::uint64_t changes) const {
  return !is_lost_ && machine_->version() == machine_version_ + changes && ends_.revision() == ends_revision_;
}

void NodeShadow::restart() {
  const Cluster& cluster = machine_->cluster();
  is_lost_ = false;
  machine_version_ = machine_->version();
  ends_revision_ = ends_.revision();
  cursor_ = -kNever;
  if (freed_.empty()) touched_ = BitSet(cluster.node_count());
  freed_.resize(cluster.node_count());
  for_each_touched([&](NodeId node) { freed_[node] = {}; });
  touched_.clear();
  count_supplies();
}

void NodeShadow::count_supplies() {
  const Cluster& cluster = machine_->cluster();
  zone_of_.assign(cluster.class_count(), kNoZone);
  supplies_.clear();
  zones_met_ = 0;
  head_.first_of_zones([&](Demand::Zone zone) {
    Demand::Supply& supply = supplies_.emplace_back();
    for (const ClassId id : zone) {
      zone_of_[id] = static_cast<int>(supplies_.size() - 1);
      machine_->for_each_room(head_, id, -kNever, [&](NodeId /*node*/, const Room& free) {
        add_supply(supply, 1, head_.supply(id, free));
        return false;
      });
    }
    zones_met_ += head_.is_met_by(supply) ? 1 : 0;
    return false;
  });
  for_each_touched([&](NodeId node) {
    if (freed_[node].cores == 0) return touched_.remove(node);
    add_supply_of(node, freed_[node], -1, 0);
  });
}

void NodeShadow::catch_up() {
  if (is_current(0)) return;
  const Seconds cursor = cursor_;
  restart();
  for (const ExpectedEnds::End& end : ends_.jobs_by_end()) {
    if (end.first > cursor) break;
    pass(end, 1);
  }
  cursor_ = cursor;
}

void NodeShadow::follow(const RunningJob& job, int sign) {
  is_lost_ = !is_current(1);  // Such as when a job goes on after its trial, which only moves its end.
  if (is_lost_) return;
  ++machine_version_;
  const bool is_passed = ends_.end_of(job) <= cursor_;
  for_each_share(job, machine_->cluster(), [&](const NodeShare& share) {
    if (is_passed) return add_freed(share, sign);
    add_supply_of(share.node, share.room, sign, 0);
  });
}

void NodeShadow::suppose(const NodeShare& share) {
  if (true_supplies_.empty()) true_supplies_ = supplies_;
  add_supply_of(share.node, share.room, 0, -1);
}

void NodeShadow::forget() {
  if (true_supplies_.empty()) return;
  supplies_.swap(true_supplies_);
  true_supplies_.clear();
  zones_met_ = std::ranges::count_if(supplies_, [&](const Demand::Supply& supply) { return head_.is_met_by(supply); });
}

bool NodeShadow::spares(NodeId node, ClassId node_class, const Room& share) const {
  if (zone_of_[node_class] == kNoZone || zones_met_ != 1) return head_fits();
  Demand::Supply supply = supplies_[zone_of_[node_class]];
  if (!head_.is_met_by(supply)) return true;
  add_supply(supply, -1, supply_then(node, node_class, 0, share));
  add_supply(supply, 1, supply_then(node, node_class, -1, share));
  return head_.is_met_by(supply);
}

void NodeShadow::add_supply_of(NodeId node, const Room& share, int before, int after) {
  const ClassId id = machine_->cluster().class_of_node(node);
  if (zone_of_[id] == kNoZone) return;
  Demand::Supply& supply = supplies_[zone_of_[id]];
  zones_met_ -= head_.is_met_by(supply) ? 1 : 0;
  add_supply(supply, -1, supply_then(node, id, before, share));
  add_supply(supply, 1, supply_then(node, id, after, share));
  zones_met_ += head_.is_met_by(supply) ? 1 : 0;
}

void NodeShadow::add_freed(const NodeShare& share, int sign) {
  freed_[share.node].add(sign, share.room);
  touched_.add(share.node);
}

void NodeShadow::pass(const ExpectedEnds::End& end, int sign) {
  for_each_share(ends_.job_of(end), machine_->cluster(), [&](const NodeShare& share) {
    add_supply_of(share.node, share.room, 0, sign);
    add_freed(share, sign);
  });
}

void NodeShadow::pass_until_head_fits() {
  const auto& ends = ends_.jobs_by_end();
  auto next = ends.upper_bound({cursor_, kLastSlot});
  for (; next != ends.end() && (next->first == cursor_ || !head_fits()); ++next) {
    cursor_ = next->first;
    pass(*next, 1);
  }
}

bool NodeShadow::take_back_last() {
  const auto& ends = ends_.jobs_by_end();
  auto last = std::make_reverse_iterator(ends.upper_bound({cursor_, kLastSlot}));
  if (last == ends.rend()) return false;
  const Seconds time = last->first;
  for (; last != ends.rend() && last->first == time; ++last) pass(*last, -1);
  cursor_ = std::nextafter(time, -kNever);
  return true;
}

void Shadow::protect(const Demand& head, bool by_node, const Dispatcher& dispatcher) {
  machine_ = &dispatcher.machine();
  head_ = head;
  by_node_ = by_node;
  time_ = by_node ? nodes_.reserve(head, *machine_) : time_by_count();
  pass_until(time_ == -kNever ? dispatcher.now() : time_);
}

void Shadow::pass_until(Seconds time) {
  if (by_node_ && time > time_) nodes_.postpone(time);
  time_ = time;
  ends_.pass_until(time);
}

void Shadow::claim_power(PowerClaim claim, Seconds now) {
  const PowerBudget& power = *machine_->power();
  const Seconds from = std::max(time_, now);
  claim_ = time_ == kNever || power.is_hopeless(claim, from) ? PowerClaim() : claim;
  const Seconds time = claim_.draw > 0 ? power.earliest(claim_, from, ends_.load()) : from;
  if (time == kNever) claim_ = {};  // The running jobs leave it no window before the cap falls for good.
  if (time != from && time != kNever) pass_until(time);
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
  return head_.first_of_zones([&](Demand::Zone zone) { return head_.count_out(zone, free_then); });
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
  std::vector<NodeShare> named;
  if (allocation.nodes.empty()) {
    if (!machine_->fits(job, allocation.grant)) return false;
    CoreSet cores;
    machine_->choose_cores(job, allocation.grant, cores);
    for_each_share(job, machine_->cluster(), cores, [&](const NodeShare& share) { named.push_back(share); });
  }
  const std::vector<NodeShare>& shares = named.empty() ? allocation.nodes : named;
  nodes_.catch_up();
  for (const NodeShare& share : shares) nodes_.suppose(share);
  const bool fits = nodes_.head_fits();
  nodes_.forget();
  return fits;
}

void Shadow::offer_spare(NodePicker& picker, NodeId node, ClassId node_class, const Room& room) {
  nodes_.catch_up();
  // A node that spares no core at all is the usual case, so the smallest share is tried first.
  if (!nodes_.spares(node, node_class, picker.least(node_class))) return;
  Room free = room;
  while (const auto share = picker.share_of(node_class, free)) {
    if (nodes_.spares(node, node_class, *share)) {
      nodes_.suppose({node, *share});
      return picker.add(node, node_class, *share);
    }
    free.cores = share->cores - 1;
  }
}

}  // namespace egret
