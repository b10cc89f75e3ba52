#include "sim/simgrid/gradient/quest.hpp"

#include <algorithm>

namespace egret {

// A job that binds nodes asks each node of a class for the largest slice that it needs there.
gradient::Quarry quarry_of(const JobRequest& job, const Allocation& like, const Cluster& cluster) {
  gradient::Quarry quarry{.grant = like.grant, .memory_per_core = job.memory_per_core};
  if (cluster.has_resources() || job.shape_or_plain().is_intricate()) quarry.shape = &job.shape_or_plain();
  if (!job.binds_nodes() && quarry.shape == nullptr) return quarry;
  for (ClassShare& share : quarry.grant) {
    Room& slice = quarry.slices.emplace_back();
    int nodes = 0;
    for (const auto& [node, room] : like.nodes) {
      if (!job.binds_nodes() || cluster.class_of_node(node) != share.node_class) continue;
      if (room.holds(slice)) slice = room;
      ++nodes;
    }
    if (nodes == 0) slice = Demand(job, cluster).slice(share.node_class);
    if (nodes > 0) share.cores = nodes * slice.cores;
  }
  return quarry;
}

std::vector<NodeShare> shares_on(std::span<const gradient::Part> parts, const Allocation& like) {
  std::vector<NodeShare> shares = like.nodes;
  std::vector<gradient::Part> ascending(parts.begin(), parts.end());
  std::ranges::sort(ascending, {}, &gradient::Part::node);
  for (std::size_t index = 0; index < shares.size(); ++index) shares[index].node = ascending[index].node;
  return shares;
}

Quests* array_of(const Quest& quest, std::map<gradient::HuntId, Quests>& open_hunts) {
  const auto is_in_its_classes = [&](const ClassShare& share) {
    return std::ranges::count(quest.quarry.grant, share.node_class, &ClassShare::node_class) > 0;
  };
  for (auto hunt = open_hunts.rbegin(); hunt != open_hunts.rend() && hunt->second.back().began == quest.began; ++hunt) {
    gradient::Quarry other = hunt->second.back().quarry;
    other.hunt = quest.quarry.hunt;
    if (std::ranges::any_of(other.grant, is_in_its_classes)) return other == quest.quarry ? &hunt->second : nullptr;
  }
  return nullptr;
}

}  // namespace egret
