#pragma once

#include <memory>

#include "models/policies/site/candidate.hpp"

namespace egret::slurm {

/// A job that runs.
struct StartedJob {
  Candidate as_started;
  const RunningJob* running;
  Seconds leaves_at = kNever;  ///< Once it has been chosen for preemption: the end of its grace time.
  const JobRequest* leaves_for = nullptr;
  std::vector<NodeId> counted_nodes{};  ///< In its limits. Empty: its nodes are not known, or not limited.
};

/// All that the search for a later start needs of most jobs, packed closely since it goes over them again and again.
struct Lease {
  /// Its nodes of one class within one word of a NodeSet.
  struct Nodes {
    std::uint32_t word;
    ClassId node_class;
    NodeSet::Word bits;
  };

  Seconds deadline = 0;
  bool has_whole_nodes = false;  ///< All cores of each.
  boost::container::small_vector<Nodes, 1> nodes{};
  std::unique_ptr<StartedJob> started{};
  std::optional<NodeShare> only_share{};  ///< If it has one node.

  bool is_on_any(const NodeSet& others) const {
    return std::ranges::any_of(nodes, [&](const Nodes& own) { return (others.word(own.word) & own.bits) != 0; });
  }
};

/// The machine's nodes and the jobs on them, in the form that Slurm's passes search.
class Occupancy {
 public:
  struct Switch {
    int level;
    NodeSet nodes;
  };

  Occupancy(const Cluster& cluster, const std::vector<NetworkSwitch>& switches);

  /// Comes before any question, and after any change of the machine.
  void look_at(const Machine& machine);
  void add(std::unique_ptr<StartedJob> started);
  std::unique_ptr<StartedJob> remove(const RunningJob& running);
  /// For a job that may have got another deadline. Null if it is not here.
  std::unique_ptr<StartedJob> remove_changed(const RunningJob& running);

  const Cluster& cluster() const { return cluster_; }
  ClassId class_of(NodeId node) const { return classes_[node]; }
  const NodeSet& working_nodes() const { return working_; }
  /// By ascending level. Empty without a topology.
  const std::vector<Switch>& switches() const { return switches_; }
  /// Its place among those. Their number for a node that hangs on none.
  int leaf_of(NodeId node) const { return leaves_[node]; }
  Room room(NodeId node) const { return machine_->room(node); }
  std::span<const Room> rooms() const { return machine_->rooms(); }
  const NodeSet& idle_nodes() const { return idle_; }
  /// Those that are not idle, but have a free core.
  const NodeSet& partly_free_nodes() const { return partly_free_; }
  /// By deadline.
  const std::vector<Lease>& leases() const { return leases_; }
  /// Calls visit(position in leases()) for each that is on any of the nodes, until that returns true.
  template <class Visitor>
  void find_lease_on(const NodeSet& nodes, Visitor visit) const {
    // Which ones are is as good as random, so it tests many at a time without a branch.
    constexpr std::size_t kAtOnce = 32;
    for (std::size_t first = 0; first < footprints_.size(); first += kAtOnce) {
      std::uint32_t found = 0;
      for (std::size_t next = std::min(first + kAtOnce, footprints_.size()); next-- > first;) {
        const auto [word, has_more, bits] = footprints_[next];
        found = 2 * found + (((nodes.word(word) & bits) | has_more) != 0 ? 1 : 0);
      }
      for (; found != 0; found &= found - 1) {
        const std::size_t lease = first + std::countr_zero(found);
        if ((footprints_[lease].has_more == 0 || leases_[lease].is_on_any(nodes)) && visit(lease)) return;
      }
    }
  }

  /// What the nodes that are in both sets would give the job if they were idle.
  SupplyTotal idle_supply(const Demand& demand, const NodeSet& nodes, const NodeSet& others) const;
  /// Whether these nodes have room for the job now.
  bool has_room(const Demand& demand, const NodeSet& nodes) const;
  /// Takes out the nodes that the calendar closes to the job if it starts then. Returns when the first of them opens.
  Seconds obey_calendar(const Candidate& job, Seconds start, NodeSet& nodes) const;

 private:
  /// The first of Lease::nodes.
  struct Footprint {
    std::uint32_t word;
    std::uint32_t has_more;
    NodeSet::Word bits;
  };

  std::unique_ptr<StartedJob> remove(std::vector<Lease>::iterator lease);
  /// The machine has just taken or released it.
  void follow(const Lease& lease);

  const Cluster& cluster_;
  const Machine* machine_ = nullptr;
  std::uint64_t version_ = 0;
  std::vector<ClassId> classes_;
  std::vector<Switch> switches_;
  std::vector<int> leaves_;
  NodeSet working_;
  NodeSet idle_;
  NodeSet partly_free_;
  // Since the last look. If these are all of the machine's changes, no other node needs one.
  NodeSet touched_;
  std::uint64_t changes_ = 0;
  bool is_lost_ = true;
  std::vector<Lease> leases_;
  std::vector<Footprint> footprints_;  ///< Of those.
};

}  // namespace egret::slurm
