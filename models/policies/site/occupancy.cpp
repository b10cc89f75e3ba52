#include "models/policies/site/occupancy.hpp"

#include <algorithm>
#include <unordered_map>

namespace egret::slurm {
namespace {

std::pair<Seconds, JobId> end_of(const Lease& lease) { return {lease.deadline, lease.started->running->request->id}; }

}  // namespace

Occupancy::Occupancy(const Cluster& cluster, const std::vector<NetworkSwitch>& switches)
    : cluster_(cluster),
      working_(cluster.node_count()),
      idle_(cluster.node_count()),
      partly_free_(cluster.node_count()),
      touched_(cluster.node_count()) {
  for (ClassId id = 0; id < cluster.class_count(); ++id) classes_.resize(cluster.first_node(id + 1), id);
  if (switches.empty()) return;
  std::unordered_map<std::string, NodeId> by_name;
  for (NodeId node = 0; node < cluster.node_count(); ++node) by_name[cluster.node_name(node)] = node;
  leaves_.assign(cluster.node_count(), static_cast<int>(switches.size()));
  for (const auto& [level, names] : switches) {
    NodeSet nodes(cluster.node_count());
    for (const std::string& name : names) {
      const auto node = by_name.find(name);
      if (node == by_name.end()) continue;
      nodes.add(node->second);
      leaves_[node->second] = std::min(leaves_[node->second], static_cast<int>(switches_.size()));
    }
    switches_.push_back({level, std::move(nodes)});
  }
}

void Occupancy::look_at(const Machine& machine) {
  if (std::exchange(machine_, &machine) != nullptr && changes_ == 0 && version_ == machine.version()) return;
  const bool has_followed = changes_ > 0 && !is_lost_ && version_ + changes_ == machine.version();
  version_ = machine.version();
  changes_ = 0;
  is_lost_ = false;
  if (!has_followed) {
    working_.add(0, cluster_.node_count());
    touched_.add(0, cluster_.node_count());
  }
  idle_ -= touched_;
  partly_free_ -= touched_;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    const NodeId first = cluster_.first_node(id);
    const NodeId end = cluster_.first_node(id + 1);
    if (machine.rooms().empty() && !machine.withholds_nodes() && machine.sleeping_cores(id) == 0 &&
        machine.working_cores(id) == end - first) {
      for (const CoreRange& free : machine.free_ranges(id)) idle_.add(free.begin, free.end);
      continue;
    }
    const Room idle = Room::of_idle(cluster_.classes()[id]);
    for (NodeId node = first; (node = touched_.find(node, end)) < end; ++node) {
      const Room free = room(node);
      if (!machine.is_up(node) || machine.is_withheld(node)) working_.remove(node);
      if (free.cores > 0) (free == idle ? idle_ : partly_free_).add(node);
    }
  }
  touched_.clear();
}

void Occupancy::follow(const Lease& lease) {
  ++changes_;
  for (const Lease::Nodes& nodes : lease.nodes) touched_.word(nodes.word) |= nodes.bits;
}

void Occupancy::add(std::unique_ptr<StartedJob> started) {
  const RunningJob& running = *started->running;
  Lease lease{.deadline = running.deadline, .has_whole_nodes = true, .started = std::move(started)};
  for_each_share(running, cluster_, [&](const NodeShare& share) {
    const auto& [node, held] = share;
    const auto word = static_cast<std::uint32_t>(NodeSet::word_of(node));
    lease.only_share = lease.nodes.empty() ? std::optional(share) : std::nullopt;
    if (lease.nodes.empty() || lease.nodes.back().word != word || lease.nodes.back().node_class != classes_[node])
      lease.nodes.push_back({word, classes_[node], 0});
    lease.nodes.back().bits |= NodeSet::bit_of(node);
    if (held.cores < cluster_.classes()[classes_[node]].cores) lease.has_whole_nodes = false;
  });
  const auto place = std::ranges::upper_bound(leases_, end_of(lease), {}, end_of);
  const Lease::Nodes first = lease.nodes.empty() ? Lease::Nodes{} : lease.nodes[0];
  footprints_.insert(footprints_.begin() + (place - leases_.begin()),
                     {first.word, lease.nodes.size() > 1 ? 1U : 0U, first.bits});
  follow(lease);
  leases_.insert(place, std::move(lease));
}

std::unique_ptr<StartedJob> Occupancy::remove(const RunningJob& running) {
  return remove(std::ranges::lower_bound(leases_, std::pair(running.deadline, running.request->id), {}, end_of));
}

std::unique_ptr<StartedJob> Occupancy::remove(std::vector<Lease>::iterator lease) {
  std::unique_ptr<StartedJob> started = std::move(lease->started);
  follow(*lease);
  footprints_.erase(footprints_.begin() + (lease - leases_.begin()));
  leases_.erase(lease);
  return started;
}

std::unique_ptr<StartedJob> Occupancy::remove_changed(const RunningJob& running) {
  is_lost_ = true;
  const auto lease = std::ranges::find(leases_, &running, [](const Lease& one) { return one.started->running; });
  return lease != leases_.end() ? remove(lease) : nullptr;
}

SupplyTotal Occupancy::idle_supply(const Demand& demand, const NodeSet& nodes, const NodeSet& others) const {
  SupplyTotal total(demand);
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    if (const int count = nodes.count_with(others, cluster_.first_node(id), cluster_.first_node(id + 1)))
      total.add(id, count, Room::of_idle(cluster_.classes()[id]));
  }
  return total;
}

bool Occupancy::has_room(const Demand& demand, const NodeSet& nodes) const {
  SupplyTotal total = idle_supply(demand, nodes, idle_);
  return total.is_enough() || nodes.any_with(partly_free_, [&](NodeId node) {
    total.add(classes_[node], 1, room(node));
    return total.is_enough();
  });
}

Seconds Occupancy::obey_calendar(const Candidate& job, Seconds start, NodeSet& nodes) const {
  Seconds opening = kNever;
  const Seconds end = cluster_.grid().after(start, job.limit);
  const Calendar& calendar = machine_->calendar();
  const Demand& demand = job.kind->demand;
  // A set of nodes cannot say which cores are open, so the job gets a node only if it has no use for the closed ones.
  const auto has_enough_open = [&](NodeId node) {
    const ClassId id = classes_[node];
    const Room free = start > machine_->now() ? Room::of_idle(cluster_.classes()[id]) : room(node);
    const Room open = calendar.narrowed(free, job.job->shape, cluster_, node, start, end);
    const Demand::Supply supply = demand.supply(id, open);
    return demand.is_met_by(supply) || (!is_nothing(supply) && supply == demand.supply(id, free));
  };
  for (const Calendar::Entry& entry : calendar.around(start, end)) {
    if (!entry.is_closed_to(job.job->shape, start, end) || (entry.cores > 0 && has_enough_open(entry.first))) continue;
    nodes.remove(entry.first, entry.end);
    opening = std::min(opening, entry.until);
  }
  return opening;
}

}  // namespace egret::slurm
