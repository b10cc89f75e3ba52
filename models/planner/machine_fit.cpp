// What fits on the machine now.

#include <algorithm>

#include "models/core/containers.hpp"
#include "models/planner/machine.hpp"

namespace egret {
namespace {

std::vector<ClassId> classes_of(const Grant& grant) { return map_to_vector(grant, &ClassShare::node_class); }

bool is_well_formed(const JobRequest& job, const Grant& grant, const Cluster& cluster) {
  ClassId previous = -1;
  std::int64_t cores = 0;
  for (const auto [node_class, count] : grant) {
    if (node_class <= previous || node_class >= cluster.class_count() || count <= 0) return false;
    if (!cluster.suits(job, node_class)) return false;
    const bool is_apart = cluster.classes()[node_class].fabric != cluster.classes()[grant[0].node_class].fabric;
    if (is_apart && !job.shape_or_plain().is_joint) return false;
    previous = node_class;
    cores += count;
  }
  return job.binds_nodes() ? cores > 0 : cores == job.cores;
}

}  // namespace

bool Machine::can_count(const JobRequest& job, Demand::Zone classes) const {
  return std::ranges::all_of(classes, [&](ClassId id) { return counts_in(id) && counting_.is_exact(job, id); });
}

bool Machine::can_count_grant(const JobRequest& job, const Grant& grant) const {
  return std::ranges::all_of(grant, [&](const ClassShare& share) { return can_count(job, {&share.node_class, 1}); });
}

bool Machine::fits_by_count(const JobRequest& job, const Grant& grant) const {
  return !job.binds_nodes() && is_well_formed(job, grant, *cluster_) &&
         std::ranges::all_of(grant, [&](const ClassShare& share) {
           return counts_in(share.node_class) &&
                  share.cores <= std::min(free_cores(share.node_class), cluster_->capacity(job, share.node_class)) &&
                  counting_.is_exact(job, share.node_class);
         });
}

bool Machine::memory_matters(const JobRequest& job) const {
  return job.memory_per_core > 0 && (heavy_jobs_ > 0 || is_memory_heavy(job));
}

NodeId Machine::next_room(NodeId from, NodeId end, const Room& least) const {
  if (index_) return index_->next(from, end, least);
  while (from < end && !room(from).holds(least)) ++from;
  return from;
}

std::optional<Allocation> Machine::place(const JobRequest& job) const {
  const Demand demand(job, *cluster_);
  return demand.first_of_zones([&](Demand::Zone zone) -> std::optional<Allocation> {
    if (!can_count(job, zone)) return place_by_node(demand, zone, job.limit);
    Allocation counted;
    if (!demand.count_out(zone, [&](ClassId id) { return free_cores(id); }, &counted.grant)) return std::nullopt;
    return counted;
  });
}

std::optional<Allocation> Machine::place_fastest(const JobRequest& job) const {
  const Demand demand(job, *cluster_, cluster_->by_speed());
  return demand.first_of_zones([&](Demand::Zone zone) { return place_by_node(demand, zone, job.limit); });
}

std::optional<Allocation> Machine::place_by_node(const Demand& demand, Demand::Zone zone, Seconds limit) const {
  const Seconds until = cluster_->end_time(now_, limit, cluster_->slowest_of(zone));
  NodePicker picker(demand);
  for (const ClassId id : zone) {
    if (for_each_room(demand, id, until, [&](NodeId node, const Room& free) { return picker.offer(node, id, free); }))
      break;
  }
  return picker.finish();
}

std::optional<Allocation> Machine::place_in(const JobRequest& job, const Grant& grant) const {
  if (!is_well_formed(job, grant, *cluster_)) return std::nullopt;
  const bool counts = can_count_grant(job, grant);
  if (job.binds_nodes()) {
    const Demand demand(job, *cluster_);
    const auto is_whole = [&] {
      int nodes = 0;
      for (const auto [id, cores] : grant) {
        const int unit = demand.slice(id).cores;
        const bool could_serve = Room::of_idle(cluster_->classes()[id]).holds(demand.slice(id));
        if (!could_serve || cores % unit != 0 || cores > free_cores(id)) return false;
        nodes += cores / unit;
      }
      return nodes == demand.nodes();
    };
    return counts && is_whole() ? Allocation{grant} : place_by_node(demand, classes_of(grant), job.limit);
  }
  if (counts) return fits_by_count(job, grant) ? std::optional(Allocation{grant}) : std::nullopt;
  Allocation allocation{grant};
  const Seconds until = cluster_->end_time(now_, job.limit, cluster_->slowest_class(grant));
  for (const ClassShare& share : grant) {
    JobRequest part = job;
    part.cores = share.cores;
    const Demand demand(part, *cluster_, {&share.node_class, 1});
    NodePicker picker(demand);
    const auto offer = [&](NodeId node, const Room& free) { return picker.offer(node, share.node_class, free); };
    if (!for_each_room(demand, share.node_class, until, offer)) return std::nullopt;
    allocation.nodes.insert(allocation.nodes.end(), picker.shares().begin(), picker.shares().end());
  }
  std::ranges::sort(allocation.nodes, {}, &NodeShare::node);
  return allocation;
}

std::optional<Allocation> Machine::place_on(const JobRequest& job, std::span<const NodeId> nodes) const {
  const Demand demand(job, *cluster_);
  NodePicker picker(demand);
  for (const NodeId node : nodes) {
    if (node < 0 || node >= cluster_->node_count()) return std::nullopt;
    picker.offer(node, cluster_->class_of_node(node), room(node));
  }
  auto allocation = picker.finish();
  return allocation && allocation->nodes.size() == nodes.size() && allows(job, *allocation) ? allocation : std::nullopt;
}

bool Machine::allows(const JobRequest& job, const Allocation& allocation) const {
  if (allocation.nodes.empty()) return fits_by_count(job, allocation.grant) || fits(job, allocation.grant);
  if (!is_well_formed(job, allocation.grant, *cluster_)) return false;
  const Demand demand(job, *cluster_, {&allocation.grant[0].node_class, 1});
  const Seconds until = cluster_->end_time(now_, job.limit, cluster_->slowest_class(allocation.grant));
  NodePicker picker(demand);
  NodeId previous = -1;
  for (const auto& [node, share] : allocation.nodes) {
    if (node <= previous || node >= cluster_->node_count()) return false;
    const Room free = calendar_.narrowed(room(node), job.shape, *cluster_, node, now_, until);
    if (!free.holds(share) || !free.tenancy.admits(job.shape)) return false;
    if (calendar_.obstacle(job.shape, node, node + 1, now_, until) != nullptr) return false;
    const ClassId node_class = cluster_->class_of_node(node);
    Room offered = share;
    if (!cluster_->classes()[node_class].memory) offered.memory = kUnlimitedMemory;
    picker.offer(node, node_class, offered);
    previous = node;
  }
  const auto asked = picker.finish();
  return asked && asked->nodes == allocation.nodes && asked->grant == allocation.grant;
}

int Machine::supply(const JobRequest& job, ClassId node_class) const {
  if (cluster_->fabric_count() > 1) {  // Only one fabric offers anything, so that the offers can be added up.
    const auto fabric_of = [&](ClassId id) { return cluster_->classes()[id].fabric; };
    const auto found = place(job);
    if (!found || (!job.shape_or_plain().is_joint && fabric_of(found->grant[0].node_class) != fabric_of(node_class)))
      return 0;
  }
  if (!job.binds_nodes() && can_count(job, {&node_class, 1})) {
    return cluster_->capacity(job, node_class) > 0 ? std::max(free_cores(node_class), 0) : 0;
  }
  const Demand demand(job, *cluster_);
  if (!cluster_->suits(job, node_class) || !demand.is_possible()) return 0;
  const Demand::Zone zone = demand.spans_classes() ? demand.classes() : Demand::Zone(&node_class, 1);
  int cores = 0;
  if (!job.binds_nodes()) {
    const Seconds until = cluster_->end_time(now_, job.limit, cluster_->slowest_of(zone));
    for_each_room(demand, node_class, until, [&](NodeId /*node*/, const Room& free) {
      cores += demand.supply(node_class, free)[0];
      return false;
    });
  } else if (const auto allocation = demand.spans_classes() ? place(job) : place_by_node(demand, zone, job.limit)) {
    // One core for each class that it needs and the rest for the first, so that they add up to its own.
    const Grant& grant = allocation->grant;
    cores = static_cast<int>(std::ranges::count(grant, node_class, &ClassShare::node_class));
    if (grant[0].node_class == node_class) cores += job.cores - static_cast<int>(grant.size());
  }
  return cores;
}

}  // namespace egret
