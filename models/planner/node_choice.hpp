#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/core/cluster.hpp"
#include "models/planner/machine.hpp"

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
  /// The first nodes in the order in which a box around one centre grows.
  struct Surroundings {
    NodeId centre = 0;
    std::vector<NodeId> nodes;
  };

  void extend(Surroundings& around) const;
  /// Also counts its nodes at each place of each dimension, one dimension after another.
  void box_around(NodeId centre, std::span<const int> supply, int need, std::vector<NodeId>& box,
                  std::vector<int>& counts) const;
  std::int64_t hops_within(std::span<const int> counts) const;
  void under_fewest_switches(NodeId first, NodeId end, std::span<const int> supply, int need,
                             std::vector<NodeId>& chosen) const;

  NetworkLayout layout_;
  std::vector<int> steps_;  ///< From a centre to every node, one for each dimension, in the order in which a box grows.
  std::vector<int> places_;                   ///< Of every node, one for each dimension.
  mutable std::vector<Surroundings> recent_;  ///< By centre, modulo their number.
};

/// Given what each node can supply, names enough of them for the need, in the order in which to fill them.
using NodeChoice = std::function<std::vector<NodeId>(std::span<const int> supply, int need)>;

/// The lowest nodes that supply anything.
std::vector<NodeId> nodes_that_supply(std::span<const int> supply, int need);

/// What `like` takes of each class, on the free nodes that `choose` names. Nothing if there are too few.
std::optional<Allocation> rearrange(const Machine& machine, const JobRequest& job, const Allocation& like, Seconds now,
                                    const NodeChoice& choose);

}  // namespace egret
