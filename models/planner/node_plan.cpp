#include "models/planner/node_plan.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

namespace egret {

void NodePlan::rebuild(const Dispatcher& dispatcher, ExpectedEnds& ends) {
  const Machine& machine = dispatcher.machine();
  calendar_ = &machine.calendar();
  now_ = dispatcher.now();
  ++version_;
  nodes_.resize(cluster_.node_count());
  for (NodeId node = 0; node < cluster_.node_count(); ++node) {
    const Room free = machine.room(node);
    nodes_[node].cores.reset(free.cores);
    nodes_[node].memory.reset(free.memory);
    nodes_[node].gpus.reset(free.gpus);
    nodes_[node].gained_at = version_;
  }
  const Seconds soon = std::nextafter(now_, kNever);  // An overdue job is still there.
  for (const ExpectedEnds::End& end : ends.jobs_by_end()) {
    const Seconds time = std::max(end.first, soon);
    for_each_share(ends.job_of(end), cluster_, [&](const NodeShare& share) {
      Timeline& timeline = nodes_[share.node];
      timeline.cores.append(time, share.room.cores);
      if (share.room.memory > 0) timeline.memory.append(time, share.room.memory);
      if (share.room.gpus > 0) timeline.gpus.append(time, share.room.gpus);
    });
  }
}

void NodePlan::add(const NodeShare& share, Seconds begin, Seconds end, int sign) {
  const auto change = [&](Profile& profile, std::int64_t amount) {
    if (amount == 0) return;
    profile.forget_before(now_);
    profile.add(std::max(begin, now_), end, sign * amount);
  };
  change(nodes_[share.node].cores, share.room.cores);
  change(nodes_[share.node].memory, share.room.memory);
  change(nodes_[share.node].gpus, share.room.gpus);
}

Room NodePlan::least(NodeId node, Seconds begin, Seconds end) const {
  const Timeline& timeline = nodes_[node];
  const auto cores = static_cast<int>(timeline.cores.least(begin, end));
  if (cores <= 0) return {};
  return {cores, timeline.memory.least(begin, end), static_cast<int>(timeline.gpus.least(begin, end))};
}

Room NodePlan::room_for(const Demand& demand, NodeId node, Stay stay, Seconds start) const {
  const TimeGrid& grid = cluster_.grid();
  if (calendar_->obstacle(demand.shape(), node, node + 1, start, grid.after(start, stay.longest)) != nullptr) return {};
  return least(node, start, grid.after(start, stay.duration));
}

Seconds NodePlan::first_use(const Demand& demand, NodeId node, const Room& least, Stay stay, Seconds from,
                            Seconds before) const {
  const Timeline& timeline = nodes_[node];
  const TimeGrid& grid = cluster_.grid();
  for (Seconds start = from; start < before;) {
    const Seconds tried = start;
    const auto wait_for = [&](const Profile& profile, std::int64_t amount) {
      if (amount > 0 && start < before) start = profile.earliest(amount, stay.duration, start, kNever, before, grid);
    };
    wait_for(timeline.gpus, least.gpus);
    wait_for(timeline.cores, least.cores);
    wait_for(timeline.memory, least.memory);
    if (const auto* closed =
            calendar_->obstacle(demand.shape(), node, node + 1, start, grid.after(start, stay.longest)))
      start = closed->until;
    if (start == tried) return start;
  }
  return kNever;
}

Seconds NodePlan::next_rise(NodeId node, Seconds time) const {
  const Timeline& timeline = nodes_[node];
  return std::min({timeline.cores.next_rise(time), timeline.memory.next_rise(time), timeline.gpus.next_rise(time)});
}

Seconds NodePlan::earliest_gain(const Demand& demand, Demand::Pool pool, Stay stay, Seconds from, Seconds before,
                                std::uint64_t version) const {
  Seconds first = kNever;
  for (const ClassId id : pool) {
    const Room least = demand.least(id);
    for (NodeId node = cluster_.first_node(id); node < cluster_.first_node(id + 1) && first > from; ++node) {
      if (nodes_[node].gained_at <= version) continue;
      first = std::min(first, first_use(demand, node, least, stay, from, std::min(first, before)));
    }
  }
  return first;
}

// Time sweeps over the instants at which some node may supply more. Between them a node can only supply less, so the
// sum of the supplies last seen is an upper bound, and the nodes are asked again only when that sum is enough.
std::optional<Reservation> NodePlan::earliest(const Demand& demand, Demand::Pool pool, Stay stay, Seconds from,
                                              Seconds before) const {
  struct Seen {
    NodeId node;
    ClassId node_class;
    Demand::Supply supply{};
    Seconds next_look = kNever;
  };
  using Look = std::pair<Seconds, std::size_t>;
  std::vector<Seen> seen;
  std::priority_queue<Look, std::vector<Look>, std::greater<>> looks;
  Demand::Supply total{};
  const auto look_at = [&](std::size_t index, Seconds time) {
    Seen& one = seen[index];
    add_supply(total, -1, one.supply);
    one.supply = demand.supply(one.node_class, room_for(demand, one.node, stay, time));
    add_supply(total, 1, one.supply);
    const Seconds next = one.supply == Demand::Supply{}
                             ? first_use(demand, one.node, demand.least(one.node_class), stay, time, before)
                             : next_rise(one.node, time);
    if (std::exchange(one.next_look, next) != next && next > time && next < before) looks.emplace(next, index);
  };

  for (const ClassId id : pool) {
    for (NodeId node = cluster_.first_node(id); node < cluster_.first_node(id + 1) && !demand.is_met_by(total);
         ++node) {
      seen.push_back({node, id});
      look_at(seen.size() - 1, from);
    }
  }
  Seconds start = from;
  while (!demand.is_met_by(total)) {
    if (looks.empty()) return std::nullopt;
    for (start = looks.top().first; !looks.empty() && looks.top().first == start;) {
      const std::size_t index = looks.top().second;
      looks.pop();
      look_at(index, start);
    }
    for (std::size_t index = 0; index < seen.size() && demand.is_met_by(total); ++index) {
      if (seen[index].supply != Demand::Supply{}) look_at(index, start);
    }
  }
  NodePicker picker(demand);
  for (const Seen& one : seen) {
    if (one.supply == Demand::Supply{}) continue;
    if (picker.offer(one.node, one.node_class, room_for(demand, one.node, stay, start))) break;
  }
  auto [grant, nodes] = picker.finish().value();
  return Reservation{start, cluster_.grid().after(start, stay.duration), std::move(grant), std::move(nodes)};
}

}  // namespace egret
