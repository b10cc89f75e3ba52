#include "models/policies/site/occupancy.hpp"

#include <algorithm>

namespace egret::slurm {
namespace {

std::pair<Seconds, JobId> end_of(const Lease& lease) { return {lease.deadline, lease.started->running->request->id}; }

}  // namespace

Occupancy::Occupancy(const Cluster& cluster)
    : cluster_(cluster), rooms_(cluster.node_count()), working_(cluster.node_count()), idle_(cluster.node_count()) {
  for (ClassId id = 0; id < cluster.class_count(); ++id) classes_.resize(cluster.first_node(id + 1), id);
}

void Occupancy::look_at(const Machine& machine) {
  if (std::exchange(machine_, &machine) != nullptr && version_ == machine.version()) return;
  version_ = machine.version();
  working_.clear();
  working_.add(0, cluster_.node_count());
  idle_.clear();
  partly_free_.clear();
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    const Room idle = Room::of_idle(cluster_.classes()[id]);
    for (NodeId node = cluster_.first_node(id), end = cluster_.first_node(id + 1); node < end; ++node) {
      const Room& room = rooms_[node] = machine.room(node);
      if (!machine.is_up(node)) working_.remove(node, node + 1);
      if (room.cores <= 0) continue;
      if (room == idle) {
        idle_.add(node);
      } else {
        partly_free_.push_back(node);
      }
    }
  }
}

void Occupancy::add(std::unique_ptr<StartedJob> started) {
  const RunningJob& running = *started->running;
  Lease lease{.deadline = running.deadline, .has_whole_nodes = true, .started = std::move(started)};
  for_each_share(running, cluster_, [&](const NodeShare& share) {
    const auto& [node, held] = share;
    const auto word = static_cast<std::uint32_t>(NodeSet::word_of(node));
    if (lease.nodes.empty() || lease.nodes.back().word != word || lease.nodes.back().node_class != classes_[node])
      lease.nodes.push_back({word, classes_[node], 0});
    lease.nodes.back().bits |= NodeSet::bit_of(node);
    if (held.cores < cluster_.classes()[classes_[node]].cores) lease.has_whole_nodes = false;
  });
  leases_.insert(std::ranges::upper_bound(leases_, end_of(lease), {}, end_of), std::move(lease));
}

std::unique_ptr<StartedJob> Occupancy::remove(const RunningJob& running) {
  return remove(std::ranges::lower_bound(leases_, std::pair(running.deadline, running.request->id), {}, end_of));
}

std::unique_ptr<StartedJob> Occupancy::remove(std::vector<Lease>::iterator lease) {
  std::unique_ptr<StartedJob> started = std::move(lease->started);
  leases_.erase(lease);
  return started;
}

std::unique_ptr<StartedJob> Occupancy::remove_changed(const RunningJob& running) {
  const auto lease = std::ranges::find(leases_, &running, [](const Lease& one) { return one.started->running; });
  return lease != leases_.end() ? remove(lease) : nullptr;
}

Demand::Supply Occupancy::idle_supply(const Demand& demand, const NodeSet& nodes, const NodeSet& others) const {
  Demand::Supply total{};
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    if (const int count = nodes.count_with(others, cluster_.first_node(id), cluster_.first_node(id + 1)))
      add_supply(total, count, demand.supply(id, Room::of_idle(cluster_.classes()[id])));
  }
  return total;
}

bool Occupancy::has_room(const Demand& demand, const NodeSet& nodes) const {
  Demand::Supply total = idle_supply(demand, nodes, idle_);
  return demand.is_met_by(total) || std::ranges::any_of(partly_free_, [&](NodeId node) {
           if (!nodes[node]) return false;
           add_supply(total, 1, demand.supply(classes_[node], rooms_[node]));
           return demand.is_met_by(total);
         });
}

Seconds Occupancy::obey_calendar(const Candidate& job, Seconds start, NodeSet& nodes) const {
  Seconds opening = kNever;
  const Seconds end = cluster_.grid().after(start, job.limit);
  for (const Calendar::Entry& entry : machine_->calendar().entries()) {
    if (!entry.is_closed_to(job.job->shape, start, end)) continue;
    nodes.remove(entry.first, entry.end);
    opening = std::min(opening, entry.until);
  }
  return opening;
}

}  // namespace egret::slurm
