#include "models/planner/rearrange.hpp"

#include <algorithm>

namespace egret {
namespace {

/// For a job that binds nodes: what it takes of each of its nodes of the class.
std::vector<Room> slices_in(const Cluster& cluster, const JobRequest& job, const Allocation& like, ClassShare share) {
  std::vector<Room> slices;
  if (!job.binds_nodes()) return slices;
  for (const auto& [node, room] : like.nodes) {
    if (cluster.class_of_node(node) == share.node_class) slices.push_back(room);
  }
  if (!like.nodes.empty()) return slices;
  const Room slice = Demand(job, cluster).slice(share.node_class);
  return std::vector(share.cores / slice.cores, slice);
}

}  // namespace

std::vector<NodeId> nodes_that_supply(std::span<const int> supply, int need) {
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < std::ssize(supply) && need > 0; need -= supply[node++]) {
    if (supply[node] > 0) nodes.push_back(node);
  }
  return nodes;
}

std::optional<Allocation> rearrange(const Machine& machine, const JobRequest& job, const Allocation& like, Seconds now,
                                    const NodeChoice& choose) {
  const Cluster& cluster = machine.cluster();
  const Seconds until = cluster.end_time(now, job.limit, cluster.slowest_class(like.grant));
  Allocation found{like.grant};
  std::vector<int> supply;
  for (const ClassShare& share : like.grant) {
    const std::vector<Room> slices = slices_in(cluster, job, like, share);
    const Bytes memory = cluster.classes()[share.node_class].memory ? job.memory_per_core : 0;
    Room largest;
    for (const Room& slice : slices) largest = slice.holds(largest) ? slice : largest;
    supply.assign(cluster.node_count(), 0);
    int total = 0;
    for (NodeId node = cluster.first_node(share.node_class); node < cluster.first_node(share.node_class + 1); ++node) {
      if (machine.calendar().obstacle(job.shape, node, node + 1, now, until) != nullptr) continue;
      const Room room = machine.room(node);
      total += supply[node] = slices.empty() ? room.cores_with(memory) : room.holds(largest) ? 1 : 0;
    }
    int missing = slices.empty() ? share.cores : static_cast<int>(slices.size());
    if (total < missing) return std::nullopt;
    for (const NodeId node : choose(supply, missing)) {
      const int taken = std::min(missing, supply[node]);
      if (taken > 0)
        found.nodes.push_back({node, slices.empty() ? Room{taken, taken * memory} : slices[slices.size() - missing]});
      missing -= taken;
    }
  }
  std::ranges::sort(found.nodes, {}, &NodeShare::node);
  return found;
}

}  // namespace egret
