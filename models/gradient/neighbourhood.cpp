#include <algorithm>
#include <cmath>

#include "models/gradient/node.hpp"

namespace egret::gradient {
namespace {

constexpr int kMostNodesForAllPairs = 512;
constexpr int kDiameterSweeps = 8;

void join(Neighbourhood& neighbours, NodeId a, NodeId b) {
  if (a == b || std::ranges::find(neighbours[a], b) != neighbours[a].end()) return;
  neighbours[a].push_back(b);
  neighbours[b].push_back(a);
}

Lead farthest_from(const Neighbourhood& neighbours, NodeId source) {
  Lead farthest{source, 0};
  NodeId node = 0;
  for (const Status& status : nearest(neighbours, {source})) {
    if (status.proximity != kNoLightNode && status.proximity > farthest.proximity) farthest = {node, status.proximity};
    ++node;
  }
  return farthest;
}

}  // namespace

Neighbourhood ring(int nodes) {
  Neighbourhood neighbours(nodes);
  for (NodeId node = 0; node < nodes; ++node) join(neighbours, node, (node + 1) % nodes);
  return neighbours;
}

int torus_width(int nodes) { return static_cast<int>(std::ceil(std::sqrt(nodes))); }

Neighbourhood torus(int nodes) {
  Neighbourhood neighbours(nodes);
  const int width = torus_width(nodes);
  for (NodeId node = 0; node < nodes; ++node) {
    const int column = node % width;
    join(neighbours, node, column + 1 < width && node + 1 < nodes ? node + 1 : node - column);
    join(neighbours, node, node + width < nodes ? node + width : column);
  }
  return neighbours;
}

Neighbourhood hypercube(int nodes) {
  Neighbourhood neighbours(nodes);
  for (NodeId node = 0; node < nodes; ++node) {
    for (int bit = 1; bit < nodes; bit *= 2) {
      if ((node ^ bit) < nodes) neighbours[node].push_back(node ^ bit);
    }
  }
  return neighbours;
}

std::vector<Status> nearest(const Neighbourhood& neighbours, const std::vector<NodeId>& sources) {
  std::vector<Status> found(neighbours.size());
  std::vector<NodeId> queue = sources;
  for (const NodeId source : sources) found[source] = {0, source};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Status here = found[queue[next]];
    for (const NodeId neighbour : neighbours[queue[next]]) {
      if (found[neighbour].proximity != kNoLightNode) continue;
      found[neighbour] = {here.proximity + 1, here.target};
      queue.push_back(neighbour);
    }
  }
  return found;
}

Proximity diameter(const Neighbourhood& neighbours) {
  const int nodes = static_cast<int>(neighbours.size());
  const int stride = nodes <= kMostNodesForAllPairs ? 1 : nodes / kDiameterSweeps;
  Proximity greatest = 0;
  for (NodeId node = 0; node < nodes; node += stride) {
    greatest = std::max(greatest, farthest_from(neighbours, farthest_from(neighbours, node).node).proximity);
  }
  return greatest;
}

}  // namespace egret::gradient
