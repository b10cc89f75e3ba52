#pragma once

#include <vector>

#include "models/planner/policy.hpp"

namespace egret {

/// A job's ranks on one node. Rank i is on its i-th lowest core.
struct RanksOnNode {
  NodeId node;
  int count;
};

/// The cores that an exclusive job holds beyond its own have no rank.
inline std::vector<RanksOnNode> ranks_on(std::span<const NodeShare> shares, int ranks) {
  std::int64_t cores = 0;
  for (const NodeShare& share : shares) cores += share.room.cores;
  std::vector<RanksOnNode> nodes;
  for (const NodeShare& share : shares) {
    const auto even =
        static_cast<int>(ranks / std::ssize(shares) + (std::ssize(nodes) < ranks % std::ssize(shares) ? 1 : 0));
    nodes.push_back({share.node, cores == ranks ? share.room.cores : even});
  }
  return nodes;
}

inline std::vector<NodeId> node_of_each_rank(const std::vector<RanksOnNode>& nodes) {
  std::vector<NodeId> each;
  for (const auto [node, count] : nodes) each.insert(each.end(), count, node);
  return each;
}

}  // namespace egret
