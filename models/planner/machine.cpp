// What is free, as jobs and nodes come and go. What fits in it is in machine_fit.cpp.

#include "models/planner/machine.hpp"

#include <algorithm>
#include <utility>

#include "models/core/error.hpp"

namespace egret {

Machine::Machine(const Cluster& cluster)
    : cluster_(&cluster),
      islands_{{cluster.core_count()}},
      pools_(cluster),
      cores_(cluster),
      counting_(cluster),
      total_free_(cluster.core_count()) {
  bool needs_rooms = false;
  for (const NodeClass& nodes : cluster.classes()) {
    counts_.push_back({.free = nodes.total_cores(), .working = nodes.total_cores()});
    if (nodes.memory) least_memory_per_core_ = std::min(least_memory_per_core_, *nodes.memory / nodes.cores);
    needs_rooms = needs_rooms || nodes.cores > 1 || nodes.memory || nodes.accelerators > 0 || !nodes.resources.empty();
  }
  if (!needs_rooms) return;
  for (const NodeClass& nodes : cluster.classes()) rooms_.insert(rooms_.end(), nodes.count, Room::of_idle(nodes));
}

void Machine::divide(std::span<const int> islands) {
  islands_.assign(std::ranges::max(islands) + 1, {});
  for (ClassId id = 0; id < cluster_->class_count(); ++id) {
    counts_[id].island = islands[id];
    islands_[islands[id]].free += counts_[id].free;
  }
}

void Machine::work_by_node(ClassId node_class) {
  const int island = island_of(node_class);
  if (std::exchange(islands_[island].works_by_node, true)) return;
  if (!index_) {
    std::vector<Room> rooms(cluster_->node_count());
    for (NodeId node = 0; node < cluster_->node_count(); ++node) rooms[node] = room(node);
    rooms_ = std::move(rooms);
    index_.emplace(rooms_);
  }
  for (ClassId id = 0; id < cluster_->class_count(); ++id) {
    if (island_of(id) == island) cores_.use_bits(id);
  }
}

void Machine::set_calendar(Calendar calendar) {
  calendar_ = std::move(calendar);
  for (const Calendar::Entry& entry : calendar_.entries()) {
    for (ClassId id = cluster_->class_of_node(entry.first); id <= cluster_->class_of_node(entry.end - 1); ++id)
      work_by_node(id);
  }
}

void Machine::name_cores(const Allocation& allocation, CoreSet& chosen) const {
  chosen.clear();
  if (sleeping_cores_) [[unlikely]]
    return name_cores_awake_first(allocation, chosen);
  for (const NodeShare& share : allocation.nodes) cores_.choose(share, chosen);
  if (!allocation.nodes.empty()) return;
  for (const ClassShare& share : allocation.grant) cores_.choose(share, chosen);
}

void Machine::name_cores_awake_first(const Allocation& allocation, CoreSet& chosen) const {
  for (const NodeShare& share : allocation.nodes)
    (is_asleep(share.node) ? *sleeping_cores_ : cores_).choose(share, chosen);
  if (!allocation.nodes.empty()) return;
  for (const auto [id, cores] : allocation.grant) {
    const int awake = sleeping_cores(id) > 0 ? std::min(cores, count_cores(cores_.ranges(id))) : cores;
    if (awake > 0) cores_.choose(ClassShare{id, awake}, chosen);
    if (awake == cores) continue;
    sleeping_cores_->choose(ClassShare{id, cores - awake}, chosen);
    std::ranges::sort(chosen, {}, &CoreRange::begin);
  }
}

Seconds Machine::longest_wake(const Allocation& allocation) const {
  Seconds longest = 0;
  const auto wait_for = [&](ClassId id) { longest = std::max(longest, cluster_->classes()[id].wake_time); };
  for (const NodeShare& share : allocation.nodes) {
    if (is_asleep(share.node)) wait_for(cluster_->class_of_node(share.node));
  }
  for (const auto [id, cores] : allocation.grant) {
    if (allocation.nodes.empty() && sleeping_cores(id) > 0 && free_cores(id) - sleeping_cores(id) < cores) wait_for(id);
  }
  return longest;
}

void Machine::set_asleep(NodeId first, NodeId end, bool asleep) {
  if (!sleeping_cores_) {
    sleeping_cores_.emplace(*cluster_);
    for (ClassId id = 0; id < cluster_->class_count(); ++id) sleeping_cores_->remove(cluster_->class_cores(id), id);
    asleep_.resize(cluster_->node_count());
  }
  const std::map withheld(withheld_.lower_bound(first), withheld_.lower_bound(end));
  for (const auto& [node, out] : withheld) set_withheld(node, false);
  const ClassId id = cluster_->class_of_node(first);
  const CoreRange cores{cluster_->node_cores(first).begin, cluster_->node_cores(end - 1).end};
  (asleep ? cores_ : *sleeping_cores_).remove(cores, id);
  (asleep ? *sleeping_cores_ : cores_).add(cores, id);
  counts_[id].sleeping += asleep ? cores.size() : -cores.size();
  std::fill(asleep_.begin() + first, asleep_.begin() + end, asleep ? 1 : 0);
  for (const auto& [node, out] : withheld) set_withheld(node, true);
}

void Machine::take(const JobRequest& job, std::span<const CoreRange> cores, Shares shares) {
  if (!shares.empty()) work_by_node(cluster_->class_of_node(shares.front().node));
  bool is_countable = true;
  for (const CoreRange& range : cores) {
    const ClassId node_class = cluster_->class_of_core(range.begin);
    cores_.remove(range, node_class);
    add_free(node_class, -range.size());
    is_countable = is_countable && counting_.admit(job, node_class);
  }
  add_held(job, cores, shares, 1);
  if (!is_countable) work_by_node(cluster_->class_of_core(cores.front().begin));
}

void Machine::release(const JobRequest& job, std::span<const CoreRange> cores, Shares shares) {
  for (const CoreRange& range : cores) {
    const ClassId node_class = cluster_->class_of_core(range.begin);
    cores_.add(range, node_class);
    add_free(node_class, range.size());
  }
  add_held(job, cores, shares, -1);
  if (!withholds_nodes()) return;
  cluster_->for_each_node(cores, [&](NodeId node, int /*cores*/) {
    if (is_withheld(node)) withhold_free_cores(node);
  });
}

void Machine::add_free(ClassId node_class, int cores) {
  counts_[node_class].free += cores;
  islands_[island_of(node_class)].free += cores;
  total_free_ += cores;
}

void Machine::add_room(const NodeShare& share, int sign) {
  Room& room = rooms_[share.node];
  room.add(sign, share.room);
  if (index_) index_->set(share.node, room);
}

void Machine::add_held(const JobRequest& job, std::span<const CoreRange> cores, Shares shares, int sign) {
  ++version_;
  if (rooms_.empty()) return;
  if (is_memory_heavy(job)) heavy_jobs_ += sign;
  const auto hold = [&](const NodeShare& share) {
    add_room(share, -sign);
    if (promises_ > 0 || rooms_[share.node].holds({})) return;
    throw SimulationError("node {} was given more of a resource than it has", share.node);
  };
  if (shares.empty()) return for_each_share(job, *cluster_, cores, hold);
  std::ranges::for_each(shares, hold);
}

void Machine::add_promise(const JobRequest& job, const Grant& grant, Shares shares, int sign) {
  ++version_;
  promises_ += sign;
  if (is_memory_heavy(job)) heavy_jobs_ += sign;
  for (const auto [node_class, cores] : grant) {
    add_free(node_class, -sign * cores);
    if (!counting_.admit(job, node_class) || !shares.empty()) work_by_node(node_class);
  }
  for (const NodeShare& share : shares) add_room(share, -sign);
}

void Machine::set_aside(const NodeShare& share, int sign) {
  ++version_;
  const ClassId node_class = cluster_->class_of_node(share.node);
  work_by_node(node_class);
  add_free(node_class, -sign * share.room.cores);
  add_room(share, -sign);
}

void Machine::take_down(NodeId node) {
  set_withheld(node, false);
  cores_.remove(cluster_->node_cores(node), cluster_->class_of_node(node));
  set_up(node, false);
}

void Machine::bring_up(NodeId node) {
  cores_.add(cluster_->node_cores(node), cluster_->class_of_node(node));
  set_up(node, true);
}

void Machine::set_up(NodeId node, bool up) {
  add_working(node, (up ? 1 : -1) * cluster_->node_cores(node).size());
  down_.resize(cluster_->node_count());
  down_[node] = !up;
}

void Machine::add_working(NodeId node, int cores) {
  ++version_;
  const ClassId node_class = cluster_->class_of_node(node);
  add_free(node_class, cores);
  counts_[node_class].working += cores;
  if (is_asleep(node)) counts_[node_class].sleeping += cores;
  if (!rooms_.empty()) add_room({node, {cores}}, 1);
}

void Machine::set_withheld(NodeId node, bool is_withheld) {
  if (is_withheld) return withhold_free_cores(node);
  const auto entry = withheld_.extract(node);
  if (!entry) return;
  FreeCores& free = is_asleep(node) ? *sleeping_cores_ : cores_;
  for (const CoreId core : entry.mapped()) free.add({core, core + 1}, cluster_->class_of_node(node));
  add_working(node, static_cast<int>(entry.mapped().size()));
}

void Machine::withhold_free_cores(NodeId node) {
  std::vector<CoreId>& out = withheld_[node];
  const std::size_t before = out.size();
  FreeCores& free = is_asleep(node) ? *sleeping_cores_ : cores_;
  for (CoreId core = cluster_->node_cores(node).begin; core < cluster_->node_cores(node).end; ++core) {
    if (!free.is_free(core)) continue;
    free.remove({core, core + 1}, cluster_->class_of_node(node));
    out.push_back(core);
  }
  add_working(node, -static_cast<int>(out.size() - before));
}

}  // namespace egret
