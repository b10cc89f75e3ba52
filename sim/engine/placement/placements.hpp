#pragma once

#include "models/policies/registry.hpp"
#include "sim/engine/scheduler.hpp"

namespace egret {

/// The values of `--placement`, and what they do.
inline const std::vector<std::pair<std::string, std::string>> kPlacements{
    {"direct", "The scheduler takes free cores at once: the shortest run of them that holds the job."},
    {"lowest", "The lowest-numbered free nodes, whatever their class."},
    {"compact", "Nodes that are near each other: a box on a torus, else under the fewest switches."},
    {"random", "Free nodes drawn at random."},
    {"gradient", "The Extended Gradient protocol finds them over the network."}};

/// Sets up how the jobs that a central policy starts come by their nodes, and what that scheduler costs. `lowest` is
/// PlatformUse::fills_in_order, and needs no more.
void attach_placement(Scheduler& scheduler, const PolicyTraits& traits);

}  // namespace egret
