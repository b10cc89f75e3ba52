#include "models/planner/node_choice.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace egret {
namespace {

constexpr std::size_t kMostCentresTried = 64;
constexpr std::size_t kMostNodesKept = 1 << 18;  // In all surroundings.

/// A place among 0, +1, -1, +2 and so on, as a step forwards round a ring.
int step_of_turn(int turn, int size) { return turn % 2 == 1 ? (turn + 1) / 2 : (size - turn / 2) % size; }

/// For a job that binds nodes: what it takes of each of its nodes of the class.
std::vector<Room> slices_in(const Cluster& cluster, const JobRequest& job, const Allocation& like, ClassShare share) {
  std::vector<Room> slices;
  if (!job.binds_nodes()) return slices;
  for (const auto& [node, room] : like.nodes) {
    if (cluster.class_of_node(node) == share.node_class) slices.push_back(room);
  }
  if (!like.nodes.empty()) return slices;
  const Room slice = Demand(job, cluster).slice(share.node_class);
  return std::vector(share.cores / slice.cores, slice);
}

}  // namespace

/// A box grows by one layer in each dimension in turn.
CompactChoice::CompactChoice(NetworkLayout layout) : layout_(std::move(layout)) {
  const std::vector<int>& sizes = layout_.torus;
  if (sizes.empty()) return;
  std::vector<std::tuple<std::int64_t, int, NodeId>> order(
      std::reduce(sizes.begin(), sizes.end(), 1, std::multiplies()));
  for (NodeId index = 0; index < std::ssize(order); ++index) {
    auto& [layer, turns, own] = order[index] = {0, 0, index};
    for (int dimension = 0, rest = index; dimension < std::ssize(sizes); rest /= sizes[dimension++]) {
      const int turn = rest % sizes[dimension];
      if (turn > 0) layer = std::max(layer, turn * std::ssize(sizes) + dimension);
      turns += turn;
      places_.push_back(turn);
    }
  }
  std::ranges::sort(order);
  recent_.resize(std::clamp<std::size_t>(kMostNodesKept / order.size(), 1, order.size()));
  for (auto [layer, turns, rest] : order) {
    for (const int size : sizes) steps_.push_back(step_of_turn(std::exchange(rest, rest / size) % size, size));
  }
}

std::vector<NodeId> CompactChoice::operator()(std::span<const int> supply, int need) const {
  std::vector<NodeId> best;
  if (layout_.torus.empty()) {
    under_fewest_switches(0, static_cast<NodeId>(supply.size()), supply, need, best);
    return best;
  }
  std::vector<NodeId> centres;
  centres.reserve(supply.size());
  for (NodeId node = 0; node < std::ssize(supply); ++node) {
    if (supply[node] > 0) centres.push_back(node);
  }
  const std::size_t tries = std::min(centres.size(), kMostCentresTried);
  std::int64_t fewest_hops = std::numeric_limits<std::int64_t>::max();
  std::vector<NodeId> box;
  std::vector<int> counts(std::reduce(layout_.torus.begin(), layout_.torus.end()));
  const std::int64_t fewest_nodes = (need - 1) / std::max(1, std::ranges::max(supply)) + 1;
  for (std::size_t next = 0; next < tries && fewest_hops > fewest_nodes * (fewest_nodes - 1) / 2; ++next) {
    box_around(centres[next * centres.size() / tries], supply, need, box, counts);
    if (const std::int64_t hops = hops_within(counts); hops < fewest_hops) {
      fewest_hops = hops;
      best.swap(box);
    }
  }
  return best;
}

void CompactChoice::extend(Surroundings& around) const {
  constexpr std::size_t kAtOnce = 64;
  const std::span sizes = layout_.torus;
  const int* const origin = &places_[around.centre * sizes.size()];
  const int* step = &steps_[around.nodes.size() * sizes.size()];
  for (std::size_t added = 0; added < kAtOnce && step != steps_.data() + steps_.size(); ++added) {
    NodeId node = 0;
    int stride = 1;
    for (std::size_t dimension = 0; dimension < sizes.size(); stride *= sizes[dimension++]) {
      const int place = origin[dimension] + *step++;
      node += stride * (place < sizes[dimension] ? place : place - sizes[dimension]);
    }
    around.nodes.push_back(node);
  }
}

void CompactChoice::box_around(NodeId centre, std::span<const int> supply, int need, std::vector<NodeId>& box,
                               std::vector<int>& counts) const {
  const std::span sizes = layout_.torus;
  Surroundings& around = recent_[centre % recent_.size()];
  if (std::exchange(around.centre, centre) != centre) around.nodes.clear();
  box.resize(std::min<std::size_t>(need, supply.size()) + 1);
  std::size_t found = 0;
  for (std::size_t next = 0; need > 0; ++next) {
    if (next == around.nodes.size()) extend(around);
    const NodeId node = around.nodes[next];
    box[found] = node;
    found += supply[node] > 0 ? 1 : 0;
    need -= supply[node];
  }
  box.resize(found);
  std::ranges::fill(counts, 0);
  for (std::size_t dimension = 0, first = 0; dimension < sizes.size(); first += sizes[dimension++]) {
    for (const NodeId node : box) ++counts[first + places_[node * sizes.size() + dimension]];
  }
}

/// Over all pairs, dimension by dimension.
std::int64_t CompactChoice::hops_within(std::span<const int> counts) const {
  std::int64_t hops = 0;
  for (const int size : layout_.torus) {
    // The places behind one that are nearer going back, and those that are nearer going round: their nodes, and the
    // sum of their places.
    std::int64_t near = 0;
    std::int64_t near_places = 0;
    std::int64_t far = 0;
    std::int64_t far_places = 0;
    for (std::int64_t place = 0; place < size; ++place) {
      if (const std::int64_t passed = place - size / 2 - 1; passed >= 0) {
        near -= counts[passed];
        near_places -= counts[passed] * passed;
        far += counts[passed];
        far_places += counts[passed] * passed;
      }
      hops += counts[place] * (near * place - near_places + far * (size - place) + far_places);
      near += counts[place];
      near_places += counts[place] * place;
    }
    counts = counts.subspan(size);
  }
  return hops;
}

/// Parts the nodes at their widest gaps. It takes the fullest part that is enough, and until one is, the emptiest.
void CompactChoice::under_fewest_switches(NodeId first, NodeId end, std::span<const int> supply, int need,
                                          std::vector<NodeId>& chosen) const {
  struct Part {
    NodeId first;
    NodeId end;
    int supply;
  };
  if (end - first == 1) return chosen.push_back(first);
  const int widest = *std::max_element(layout_.gaps.begin() + first + 1, layout_.gaps.begin() + end);
  std::vector<Part> parts;
  for (NodeId node = first; node < end; ++node) {
    if (node == first || layout_.gaps[node] == widest) parts.push_back({node, node, 0});
    ++parts.back().end;
    parts.back().supply += supply[node];
  }
  std::erase_if(parts, [](const Part& part) { return part.supply == 0; });
  std::ranges::stable_sort(parts, std::greater(), &Part::supply);
  for (auto part = parts.begin(); need > 0; need -= part++->supply) {
    if (part->supply >= need) {
      const int least = std::prev(std::partition_point(part, parts.end(), [&](const Part& one) {
                          return one.supply >= need;
                        }))->supply;
      part = std::ranges::find(part, parts.end(), least, &Part::supply);
    }
    under_fewest_switches(part->first, part->end, supply, std::min(need, part->supply), chosen);
  }
}

std::vector<NodeId> nodes_that_supply(std::span<const int> supply, int need) {
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < std::ssize(supply) && need > 0; need -= supply[node++]) {
    if (supply[node] > 0) nodes.push_back(node);
  }
  return nodes;
}

std::optional<Allocation> rearrange(const Machine& machine, const JobRequest& job, const Allocation& like, Seconds now,
                                    const NodeChoice& choose) {
  const Cluster& cluster = machine.cluster();
  const Seconds until = cluster.end_time(now, job.limit, cluster.slowest_class(like.grant));
  const Demand demand(job, cluster);
  Allocation found{like.grant};
  std::vector<int> supply;
  for (const ClassShare& share : like.grant) {
    const std::vector<Room> slices = slices_in(cluster, job, like, share);
    const Room core = slices.empty() ? demand.slice(share.node_class) : Room();
    Room largest;
    for (const Room& slice : slices) largest = slice.holds(largest) ? slice : largest;
    supply.assign(cluster.node_count(), 0);
    int total = 0;
    for (NodeId node = cluster.first_node(share.node_class); node < cluster.first_node(share.node_class + 1); ++node) {
      if (machine.calendar().obstacle(job.shape, node, node + 1, now, until) != nullptr) continue;
      const Room room = machine.calendar().narrowed(machine.room(node), job.shape, cluster, node, now, until);
      const bool holds_any = room.holds(largest) && room.tenancy.admits(job.shape);
      total += supply[node] = slices.empty() ? demand.supply(share.node_class, room)[0] : holds_any ? 1 : 0;
    }
    int missing = slices.empty() ? share.cores : static_cast<int>(slices.size());
    if (total < missing) return std::nullopt;
    for (const NodeId node : choose(supply, missing)) {
      const int taken = std::min(missing, supply[node]);
      if (taken > 0)
        found.nodes.push_back({node, slices.empty() ? Room().plus(taken, core) : slices[slices.size() - missing]});
      missing -= taken;
    }
  }
  std::ranges::sort(found.nodes, {}, &NodeShare::node);
  return found;
}

}  // namespace egret
