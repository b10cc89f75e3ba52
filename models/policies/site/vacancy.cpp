#include "models/policies/site/vacancy.hpp"

#include <algorithm>

namespace egret::slurm {
namespace {

/// Nodes that could give the job something.
struct Offer {
  Stretch nodes;
  Demand::Supply supply;  ///< Of each, as is the next.
  int cores;              ///< By which nodes and runs are compared.
};

/// Consecutive nodes of one weight.
struct Run {
  std::span<const Offer> offers;
  int weight;
  Demand::Supply supply{};
  int cores = 0;
};

ShortList<Offer> offers_for(const Demand& demand, const ShortList<Stretch>& usable) {
  ShortList<Offer> offers;
  for (const Stretch& nodes : usable) {
    const Demand::Supply supply = demand.supply(nodes.node_class, nodes.room);
    if (supply[0] + supply[1] + supply[2] == 0) continue;
    // With a count of tasks for each node, every node that has room offers just that.
    const int cores = demand.nodes() == 0 ? supply[0] : demand.nodes() == 1 ? nodes.room.cores : 1;
    offers.push_back({nodes, supply, cores});
  }
  return offers;
}

/// By weight, and then the largest first.
ShortList<Run> runs_of(const ShortList<Offer>& offers, const Cluster& cluster) {
  ShortList<Run> runs;
  NodeId end = 0;
  for (const Offer& offer : offers) {
    const int weight = cluster.classes()[offer.nodes.node_class].weight;
    if (runs.empty() || runs.back().weight != weight || end != offer.nodes.first) runs.push_back({{&offer, 0}, weight});
    end = offer.nodes.first + offer.nodes.count;
    Run& run = runs.back();
    run.offers = {run.offers.data(), run.offers.size() + 1};
    add_supply(run.supply, offer.nodes.count, offer.supply);
    run.cores += offer.nodes.count * offer.cores;
  }
  std::ranges::sort(runs, {}, [](const Run& run) { return std::tuple(run.weight, -run.cores, run.offers.data()); });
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

ShortList<Stretch> best_fit(const Demand& demand, const Cluster& cluster, const ShortList<Stretch>& usable) {
  const ShortList<Offer> offers = offers_for(demand, usable);
  const ShortList<Run> runs = runs_of(offers, cluster);
  NodePicker picker(demand);
  Demand::Supply taken{};
  const auto completes = [&](const auto& part) {
    Demand::Supply total = taken;
    add_supply(total, 1, part.supply);
    return demand.is_met_by(total);
  };
  ShortList<Stretch> chosen;
  for (std::span<const Run> left(runs.data(), runs.size()); !left.empty(); left = left.subspan(1)) {
    std::span<const Offer> run = left[0].offers;
    if (completes(left[0])) {
      const auto is_enough = [&](const Run& other) { return other.weight == left[0].weight && completes(other); };
      run = tightest(left, is_enough)->offers;
      if (const Offer* only = tightest(run, completes)) run = {only, 1};
    }
    for (const Offer& offer : run) {
      add_supply(taken, offer.nodes.count, offer.supply);
      Stretch& nodes = chosen.emplace_back(offer.nodes);
      nodes.count = picker.count_off(nodes.count, nodes.node_class, nodes.room);
      if (picker.is_complete()) return chosen;
    }
  }
  return {};
}

Allocation allocation_on(const Demand& demand, const ShortList<Stretch>& chosen) {
  NodePicker picker(demand);
  for (const Stretch& nodes : chosen) {
    for (int next = 0; next < nodes.count; ++next) picker.offer(nodes.first + next, nodes.node_class, nodes.room);
  }
  return picker.finish().value();
}

Vacancy::Vacancy(const Occupancy& occupancy)
    : occupancy_(occupancy), cluster_(occupancy.cluster()), partly_free_(cluster_.node_count()) {}

void Vacancy::begin(const Demand& demand, const NodeSet& nodes) {
  demand_ = &demand;
  nodes_ = &nodes;
  idle_.intersect(nodes, occupancy_.idle_nodes());
  supply_ = occupancy_.idle_supply(demand, idle_, idle_);
  partly_free_.clear();
  for (const NodeId node : occupancy_.partly_free_nodes()) widen(node, {});
}

void Vacancy::remove(const Lease& lease, bool is_suspended) {
  if (is_suspended || !lease.has_whole_nodes)
    return for_each_share(*lease.started->running, cluster_, [&](const NodeShare& share) {
      widen(share.node, is_suspended ? Room{share.room.cores} : share.room);
    });
  for (const auto& [word, node_class, bits] : lease.nodes) {
    // Another job can have been promised them too.
    const NodeSet::Word freed = bits & nodes_->word(word) & ~idle_.word(word) & ~partly_free_.word(word);
    if (freed == 0) continue;
    idle_.word(word) |= freed;
    const Room idle = Room::of_idle(cluster_.classes()[node_class]);
    add_supply(supply_, std::popcount(freed), demand_->supply(node_class, idle));
  }
}

void Vacancy::widen(NodeId node, const Room& more) {
  if (!(*nodes_)[node] || idle_[node]) return;
  const ClassId node_class = occupancy_.class_of(node);
  if (partly_free_[node]) {
    add_supply(supply_, -1, demand_->supply(node_class, rooms_[node]));
  } else {
    partly_free_.add(node);
    rooms_.resize(cluster_.node_count());
    rooms_[node] = occupancy_.rooms()[node];
  }
  rooms_[node] = rooms_[node].plus(1, more);
  add_supply(supply_, 1, demand_->supply(node_class, rooms_[node]));
}

ShortList<Stretch> Vacancy::choose() const {
  ShortList<Stretch> usable;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    const NodeId end = cluster_.first_node(id + 1);
    NodeId idle = idle_.find(cluster_.first_node(id), end);
    NodeId other = partly_free_.find(cluster_.first_node(id), end);
    while (std::min(idle, other) < end) {
      if (other < idle) {
        usable.push_back({other, 1, id, rooms_[other]});
        other = partly_free_.find(other + 1, end);
      } else {
        const NodeId busy = idle_.find(idle, end, /*is_in=*/false);
        usable.push_back({idle, busy - idle, id, Room::of_idle(cluster_.classes()[id])});
        idle = idle_.find(busy, end);
      }
    }
  }
  return best_fit(*demand_, cluster_, usable);
}

}  // namespace egret::slurm
