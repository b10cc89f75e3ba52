#pragma once

#include <span>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

/// Which nodes are near each other.
struct NetworkLayout {
  std::vector<int> torus{};  ///< Its sizes, the fastest first. Empty for any other network.
  /// Otherwise, by node: how far it is from the one before. Nodes under one switch have the least gaps between them.
  std::vector<int> gaps{};
};

/// Chooses nodes that lie close together: a box on a torus, and elsewhere those under the fewest switches.
class CompactChoice {
 public:
  explicit CompactChoice(NetworkLayout layout);

  /// Nodes whose supplies add up to the need, in the order in which to fill them. All supplies together must.
  std::vector<NodeId> operator()(std::span<const int> supply, int need) const;

 private:
  std::vector<NodeId> box_around(NodeId centre, std::span<const int> supply, int need) const;
  std::int64_t hops_within(std::span<const NodeId> nodes) const;
  void under_fewest_switches(NodeId first, NodeId end, std::span<const int> supply, int need,
                             std::vector<NodeId>& chosen) const;

  NetworkLayout layout_;
  std::vector<int> steps_;  ///< From a centre to every node, one for each dimension, in the order in which a box grows.
};

}  // namespace egret
