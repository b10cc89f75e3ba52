#pragma once

#include <vector>

#include "models/gradient/environment.hpp"

namespace egret::gradient {

/// Each node's neighbours. If b is among a's, a is among b's.
using Neighbourhood = std::vector<std::vector<NodeId>>;

Neighbourhood ring(int nodes);
/// Rows of torus_width() nodes. The last row may be short.
Neighbourhood torus(int nodes);
int torus_width(int nodes);
/// Nodes whose numbers differ in one bit.
Neighbourhood hypercube(int nodes);

/// Each node's breadth-first distance to the nearest of `sources`, and that source.
std::vector<Status> nearest(const Neighbourhood& neighbours, const std::vector<NodeId>& sources);

/// The greatest distance between two connected nodes. Above 512 nodes it is taken from a few far-apart nodes, which is
/// exact on rings, tori and hypercubes.
Proximity diameter(const Neighbourhood& neighbours);

}  // namespace egret::gradient
