#pragma once

#include <functional>

#include "models/planner/machine.hpp"

namespace egret {

/// Given what each node can supply, names enough of them for the need, in the order in which to fill them.
using NodeChoice = std::function<std::vector<NodeId>(std::span<const int> supply, int need)>;

/// The lowest nodes that supply anything.
std::vector<NodeId> nodes_that_supply(std::span<const int> supply, int need);

/// What `like` takes of each class, on the free nodes that `choose` names. Nothing if there are too few.
std::optional<Allocation> rearrange(const Machine& machine, const JobRequest& job, const Allocation& like, Seconds now,
                                    const NodeChoice& choose);

}  // namespace egret
