#include "models/policies/slurm/best_fit.hpp"

#include <algorithm>

namespace egret::slurm {
namespace {

/// A node that could give the job something.
struct Offer {
  NodeId node;
  ClassId node_class;
  Demand::Supply supply;
  int cores;  ///< By which nodes and runs are compared.
};

/// Consecutive nodes of one weight.
struct Run {
  std::span<const Offer> offers;
  int weight;
  Demand::Supply supply{};
  int cores = 0;
};

std::vector<Offer> offers_for(const Demand& demand, const Cluster& cluster, const NodeSet& usable,
                              std::span<const Room> rooms) {
  std::vector<Offer> offers;
  ClassId id = 0;
  for_each_node(usable, [&](NodeId node) {
    while (node >= cluster.first_node(id + 1)) ++id;
    const Demand::Supply supply = demand.supply(id, rooms[node]);
    if (supply == Demand::Supply{}) return;
    // With a count of tasks for each node, every node that has room offers just that.
    const int cores = demand.nodes() == 0 ? supply[0] : demand.nodes() == 1 ? rooms[node].cores : 1;
    offers.push_back({node, id, supply, cores});
  });
  return offers;
}

/// By weight, and then the largest first.
std::vector<Run> runs_of(std::span<const Offer> offers, const Cluster& cluster) {
  std::vector<Run> runs;
  for (const Offer& offer : offers) {
    const int weight = cluster.classes()[offer.node_class].weight;
    if (runs.empty() || runs.back().weight != weight || runs.back().offers.back().node + 1 != offer.node)
      runs.push_back({{&offer, 0}, weight});
    Run& run = runs.back();
    run.offers = {run.offers.data(), run.offers.size() + 1};
    add_supply(run.supply, 1, offer.supply);
    run.cores += offer.cores;
  }
  std::ranges::sort(runs, {}, [](const Run& run) { return std::tuple(run.weight, -run.cores, run.offers[0].node); });
  return runs;
}

/// The first with the fewest cores among those that are enough, or null.
template <class Part, class Test>
const Part* tightest(std::span<const Part> parts, Test is_enough) {
  const Part* best = nullptr;
  for (const Part& part : parts) {
    if (is_enough(part) && (best == nullptr || part.cores < best->cores)) best = &part;
  }
  return best;
}

}  // namespace

std::optional<Allocation> best_fit(const Demand& demand, const Cluster& cluster, const NodeSet& usable,
                                   std::span<const Room> rooms) {
  const std::vector<Offer> offers = offers_for(demand, cluster, usable, rooms);
  const std::vector<Run> runs = runs_of(offers, cluster);
  NodePicker picker(demand);
  Demand::Supply taken{};
  const auto completes = [&](const auto& part) {
    Demand::Supply total = taken;
    add_supply(total, 1, part.supply);
    return demand.is_met_by(total);
  };
  for (std::span<const Run> left(runs); !left.empty() && !picker.is_complete(); left = left.subspan(1)) {
    std::span<const Offer> chosen = left[0].offers;
    if (completes(left[0])) {
      const auto is_enough = [&](const Run& run) { return run.weight == left[0].weight && completes(run); };
      chosen = tightest(left, is_enough)->offers;
      if (const Offer* only = tightest(chosen, completes)) chosen = {only, 1};
    }
    for (const Offer& offer : chosen) {
      add_supply(taken, 1, offer.supply);
      if (picker.offer(offer.node, offer.node_class, rooms[offer.node])) break;
    }
  }
  return picker.finish();
}

}  // namespace egret::slurm
