#pragma once

#include <memory>

#include "models/policies/slurm/candidate.hpp"

namespace egret::slurm {

/// A job that runs.
struct Tenant {
  Candidate as_started;
  const RunningJob* running;
  Seconds leaves_at = kNever;  ///< Once it has been chosen for preemption: the end of its grace time.

  bool is_on_any(const NodeSet& nodes) const {
    return std::ranges::any_of(running->shares, [&](const NodeShare& share) { return nodes[share.node]; });
  }
};

/// All that the search for a later start needs of most tenants, packed closely since it goes over them again and again.
struct Lease {
  Seconds deadline;
  NodeId first_node;
  bool has_more_nodes;
  std::unique_ptr<Tenant> tenant;

  bool is_on_any(const NodeSet& nodes) const {
    return nodes[first_node] || (has_more_nodes && tenant->is_on_any(nodes));
  }
};

/// The machine's nodes and the jobs on them, in the form that Slurm's passes search.
class Occupancy {
 public:
  explicit Occupancy(const Cluster& cluster);

  /// Comes before any question, and after any change of the machine.
  void look_at(const Machine& machine);
  void add(const Candidate& job, const RunningJob& running);
  std::unique_ptr<Tenant> remove(const RunningJob& running);
  /// A deadline has moved.
  void reorder();

  const Cluster& cluster() const { return cluster_; }
  ClassId class_of(NodeId node) const { return classes_[node]; }
  const NodeSet& working_nodes() const { return working_; }
  std::span<const Room> rooms() const { return rooms_; }
  std::span<const Room> idle_rooms() const { return idle_rooms_; }
  /// By deadline.
  const std::vector<Lease>& leases() const { return leases_; }

  /// What these nodes would give the job, if they had these rooms.
  Demand::Supply supply(const Demand& demand, const NodeSet& nodes, std::span<const Room> rooms) const;
  /// Whether these nodes have room for the job now.
  bool has_room(const Demand& demand, const NodeSet& nodes) const;
  /// Takes out the nodes that the calendar closes to the job if it starts then. Returns when the first of them opens.
  Seconds obey_calendar(const Candidate& job, Seconds start, NodeSet& nodes) const;

 private:
  const Cluster& cluster_;
  const Machine* machine_ = nullptr;
  std::uint64_t version_ = 0;
  std::vector<ClassId> classes_;
  std::vector<Room> idle_rooms_;
  std::vector<Room> rooms_;
  NodeSet working_;
  std::vector<NodeId> with_free_cores_;
  std::vector<Lease> leases_;
};

/// Some nodes as they would be for one job if running jobs left, one after another.
class Vacancy {
 public:
  explicit Vacancy(const Occupancy& occupancy) : occupancy_(occupancy) {}

  /// Starts from the present. Both must outlive the questions.
  void begin(const Demand& demand, const NodeSet& nodes);
  void remove(const Tenant& tenant);
  bool has_room() const { return demand_->is_met_by(supply_); }
  /// It must have room.
  Allocation choose() const;

 private:
  const Occupancy& occupancy_;
  const Demand* demand_ = nullptr;
  const NodeSet* nodes_ = nullptr;
  std::vector<Room> rooms_;
  Demand::Supply supply_{};
};

}  // namespace egret::slurm
