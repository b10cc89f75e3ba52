#include "models/policies/slurm/occupancy.hpp"

#include <algorithm>

#include "models/policies/slurm/best_fit.hpp"

namespace egret::slurm {
namespace {

std::pair<Seconds, JobId> end_of(const RunningJob& job) { return {job.deadline, job.request->id}; }
std::pair<Seconds, JobId> end_of_lease(const Lease& lease) { return end_of(*lease.tenant->running); }

}  // namespace

Occupancy::Occupancy(const Cluster& cluster) : cluster_(cluster), working_(cluster.node_count()) {
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    classes_.resize(cluster.first_node(id + 1), id);
    idle_rooms_.resize(classes_.size(), Room::of_idle(cluster.classes()[id]));
  }
  rooms_ = idle_rooms_;
}

void Occupancy::look_at(const Machine& machine) {
  if (std::exchange(machine_, &machine) != nullptr && version_ == machine.version()) return;
  version_ = machine.version();
  with_free_cores_.clear();
  for (NodeId node = 0; node < cluster_.node_count(); ++node) {
    working_[node] = machine.is_up(node);
    rooms_[node] = machine.room(node);
    if (rooms_[node].cores > 0) with_free_cores_.push_back(node);
  }
}

void Occupancy::add(const Candidate& job, const RunningJob& running) {
  leases_.insert(std::ranges::upper_bound(leases_, end_of(running), {}, end_of_lease),
                 {running.deadline, running.shares.front().node, running.shares.size() > 1,
                  std::make_unique<Tenant>(Tenant{job, &running})});
}

std::unique_ptr<Tenant> Occupancy::remove(const RunningJob& running) {
  const auto place = std::ranges::lower_bound(leases_, end_of(running), {}, end_of_lease);
  std::unique_ptr<Tenant> tenant = std::move(place->tenant);
  leases_.erase(place);
  return tenant;
}

void Occupancy::reorder() {
  for (Lease& lease : leases_) lease.deadline = lease.tenant->running->deadline;
  std::ranges::sort(leases_, {}, end_of_lease);
}

Demand::Supply Occupancy::supply(const Demand& demand, const NodeSet& nodes, std::span<const Room> rooms) const {
  Demand::Supply total{};
  for_each_node(nodes, [&](NodeId node) {
    if (rooms[node].cores > 0) add_supply(total, 1, demand.supply(classes_[node], rooms[node]));
  });
  return total;
}

bool Occupancy::has_room(const Demand& demand, const NodeSet& nodes) const {
  Demand::Supply total{};
  return std::ranges::any_of(with_free_cores_, [&](NodeId node) {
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
    nodes.reset(entry.first, entry.end - entry.first);
    opening = std::min(opening, entry.until);
  }
  return opening;
}

void Vacancy::begin(const Demand& demand, const NodeSet& nodes) {
  demand_ = &demand;
  nodes_ = &nodes;
  rooms_.assign(occupancy_.rooms().begin(), occupancy_.rooms().end());
  supply_ = occupancy_.supply(demand, nodes, rooms_);
}

void Vacancy::remove(const Tenant& tenant) {
  for (const auto& [node, held] : tenant.running->shares) {
    if (!(*nodes_)[node]) continue;
    add_supply(supply_, -1, demand_->supply(occupancy_.class_of(node), rooms_[node]));
    rooms_[node] = rooms_[node].plus(1, held);
    add_supply(supply_, 1, demand_->supply(occupancy_.class_of(node), rooms_[node]));
  }
}

Allocation Vacancy::choose() const { return best_fit(*demand_, occupancy_.cluster(), *nodes_, rooms_).value(); }

}  // namespace egret::slurm
