#include <numeric>

#include "sim/world/parts.hpp"

namespace egret {
namespace {

constexpr std::size_t kMostPairsPerJob = 28;  // All pairs of 8 nodes.

/// The mean number of links between two of the nodes. Of many nodes, evenly spaced pairs stand for all.
double mean_hops_between(const Platform& platform, const std::vector<NodeId>& nodes) {
  const std::size_t count = nodes.size();
  const std::size_t pairs = count * (count - 1) / 2;
  const std::size_t samples = std::min(pairs, kMostPairsPerJob);
  double hops = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    // Pair p joins node p mod count to the one that is 1 + p / count further on.
    const std::size_t pair = (2 * sample + 1) * pairs / (2 * samples);
    hops += platform.route(nodes[pair % count], nodes[(pair + 1 + pair / count) % count]).hops;
  }
  return hops / static_cast<double>(samples);
}

}  // namespace

double mean_hops(const Platform& platform, const Outcome& outcome) {
  std::vector<double> hops;
  std::vector<NodeId> nodes;
  for (const JobRecord& record : outcome.records) {
    if (!record.ran()) continue;
    nodes.clear();
    platform.cluster().for_each_node(outcome.cores(record), [&](NodeId node, int /*cores*/) {
      if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    });
    if (nodes.size() > 1) hops.push_back(mean_hops_between(platform, nodes));
  }
  return std::accumulate(hops.begin(), hops.end(), 0.0) / std::max<double>(1, hops.size());
}

}  // namespace egret
