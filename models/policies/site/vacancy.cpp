#include "models/policies/site/vacancy.hpp"

#include <algorithm>
#include <utility>

namespace egret::slurm {
namespace {

/// Nodes that could give the job something.
struct Offer {
  Stretch nodes;
  Demand::Supply supply;  ///< Of each, as is the next.
  int cores;              ///< By which nodes and runs are compared.
};

/// Nodes of one weight that are consecutive, or hang on one switch.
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
    if (is_nothing(supply)) continue;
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
    const bool goes_on =
        !runs.empty() && runs.back().weight == weight &&
        (offer.nodes.leaf < 0 ? end == offer.nodes.first : runs.back().offers[0].nodes.leaf == offer.nodes.leaf);
    if (!goes_on) runs.push_back({{&offer, 0}, weight});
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
    : occupancy_(occupancy),
      cluster_(occupancy.cluster()),
      partly_free_(cluster_.node_count()),
      supplying_(cluster_.node_count()) {}

void Vacancy::begin(const Demand& demand, const NodeSet& nodes) {
  demand_ = &demand;
  nodes_ = &nodes;
  idle_.intersect(nodes, occupancy_.idle_nodes());
  supply_ = occupancy_.idle_supply(demand, idle_, idle_);
  partly_free_.clear();
  open_.resize(cluster_.node_count());
  supplying_.clear();
  const Room nothing;
  const std::span rooms = occupancy_.rooms();
  nodes.any_with(occupancy_.partly_free_nodes(), [&](NodeId node) {
    if (!is_nothing(demand.supply(occupancy_.class_of(node), rooms[node]))) widen(node, nothing);
    return false;
  });
}

void Vacancy::remove(const Lease& lease, bool is_suspended) {
  if (!is_suspended && !lease.has_whole_nodes && lease.only_share)
    return widen(lease.only_share->node, lease.only_share->room);
  if (is_suspended || !lease.has_whole_nodes)
    return for_each_share(*lease.started->running, cluster_, [&](const NodeShare& share) {
      if (!is_suspended) return widen(share.node, share.room);
      widen(share.node,
            share.room.plus(-1, share.room.kept_in_suspension(cluster_.classes()[occupancy_.class_of(share.node)])));
    });
  for (const auto& [word, node_class, bits] : lease.nodes) {
    // Another job can have been promised them too.
    const NodeSet::Word open = idle_.word(word) | partly_free_.word(word) | occupancy_.partly_free_nodes().word(word);
    const NodeSet::Word freed = bits & nodes_->word(word) & ~open;
    if (freed == 0) continue;
    idle_.word(word) |= freed;
    const Room idle = Room::of_idle(cluster_.classes()[node_class]);
    supply_->add(node_class, std::popcount(freed), idle);
  }
}

void Vacancy::widen(NodeId node, const Room& more) {
  if (!(*nodes_)[node] || idle_[node]) return;
  const ClassId node_class = occupancy_.class_of(node);
  Open& open = open_[node];
  const bool is_known = partly_free_[node];
  if (supplying_[node]) supply_->add(node_class, -1, open.supply);
  partly_free_.add(node);
  if (const std::span rooms = occupancy_.rooms(); !rooms.empty() && !demand_->is_intricate()) {
    // The usual job looks at three amounts, and a whole room is slow to copy.
    const Room& before = is_known ? open.room : rooms[node];
    const int cores = open.room.cores = before.cores + more.cores;
    const Bytes memory = open.room.memory = before.memory + more.memory;
    const int gpus = open.room.gpus = before.gpus + more.gpus;
    open.supply = demand_->plain_supply(node_class, cores, memory, gpus);
  } else {
    if (!is_known) open.room = occupancy_.room(node);
    open.room.add(1, more);
    open.supply = demand_->supply(node_class, open.room);
  }
  if (is_nothing(open.supply)) return supplying_.remove(node);
  supplying_.add(node);
  supply_->add(node_class, 1, open.supply);
}

ShortList<Stretch> Vacancy::usable() const {
  ShortList<Stretch> usable;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    const NodeId end = cluster_.first_node(id + 1);
    NodeId idle = idle_.find(cluster_.first_node(id), end);
    NodeId other = supplying_.find(cluster_.first_node(id), end);
    while (std::min(idle, other) < end) {
      if (other < idle) {
        usable.push_back({other, 1, id, open_[other].room});
        other = supplying_.find(other + 1, end);
      } else {
        const NodeId busy = idle_.find(idle, end, /*is_in=*/false);
        usable.push_back({idle, busy - idle, id, Room::of_idle(cluster_.classes()[id])});
        idle = idle_.find(busy, end);
      }
    }
  }
  return usable;
}

void Vacancy::keep_under_one_switch(ShortList<Stretch>& nodes) const {
  const Occupancy::Switch* best = nullptr;
  int fewest = 0;
  for (const Occupancy::Switch& next : occupancy_.switches()) {
    if (best != nullptr && next.level > best->level) break;
    SupplyTotal total(*demand_);
    int count = 0;
    for (const Stretch& one : nodes) {
      const Demand::Supply supply =
          next.nodes[one.first] ? demand_->supply(one.node_class, one.room) : Demand::Supply{};
      total.add(one.node_class, 1, supply);
      count += !is_nothing(supply) ? 1 : 0;
    }
    if (!total.is_enough() || (best != nullptr && count >= fewest)) continue;
    best = &next;
    fewest = count;
  }
  if (best != nullptr)
    nodes.erase(std::ranges::remove_if(nodes, [&](const Stretch& one) { return !best->nodes[one.first]; }).begin(),
                nodes.end());
  for (Stretch& one : nodes) one.leaf = occupancy_.leaf_of(one.first);
  std::ranges::stable_sort(
      nodes, {}, [&](const Stretch& one) { return std::pair(cluster_.classes()[one.node_class].weight, one.leaf); });
}

ShortList<Stretch> Vacancy::choose(bool least_loaded) const {
  ShortList<Stretch> nodes = usable();
  if (least_loaded || (!occupancy_.switches().empty() && demand_->nodes() != 1)) {
    for (const Stretch& many : std::exchange(nodes, {})) {
      for (int next = 0; next < many.count; ++next) nodes.push_back({many.first + next, 1, many.node_class, many.room});
    }
    if (!occupancy_.switches().empty() && demand_->nodes() != 1) keep_under_one_switch(nodes);
  }
  if (cluster_.fabric_count() > 1 && demand_->nodes() != 1) {
    SupplyTotal total(*demand_);
    for (const Stretch& some : nodes) total.add(some.node_class, some.count, some.room);
    const auto is_elsewhere = [&](const Stretch& some) {
      return demand_->fabric_of(some.node_class) != total.fabric();
    };
    nodes.erase(std::ranges::remove_if(nodes, is_elsewhere).begin(), nodes.end());
  }
  if (!least_loaded) return best_fit(*demand_, cluster_, nodes);

  std::ranges::stable_sort(nodes, std::greater(), [](const Stretch& one) { return one.room.cores; });
  NodePicker picker(*demand_);
  ShortList<Stretch> chosen;
  for (const Stretch& one : nodes) {
    if (picker.count_off(1, one.node_class, one.room) > 0) chosen.push_back(one);
  }
  return chosen;
}

}  // namespace egret::slurm
