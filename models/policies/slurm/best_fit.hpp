#pragma once

#include "models/policies/slurm/candidate.hpp"

namespace egret::slurm {

/// Chooses a job's nodes as Slurm's select plugins do, out of the room that the usable nodes have: lowest weight first,
/// then the smallest run of consecutive nodes that is enough or else the largest, and the fullest node that is enough.
std::optional<Allocation> best_fit(const Demand& demand, const Cluster& cluster, const NodeSet& usable,
                                   std::span<const Room> rooms);

}  // namespace egret::slurm
