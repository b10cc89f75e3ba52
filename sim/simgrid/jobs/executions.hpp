#pragma once

// What each kind of job does in SimGrid.

#include <unordered_map>
#include <vector>

#include "models/program/program.hpp"
#include "models/program/sizing.hpp"
#include "sim/simgrid/event_loop.hpp"
#include "sim/world/world.hpp"

namespace egret {

using BytesByLink = std::unordered_map<const simgrid::s4u::Link*, double>;

/// Makes the activities that SimGrid carries out for jobs, and counts the bytes that parallel tasks put on each link.
class Activities final : public Extension {
 public:
  Activities(EventLoop& loop, Network& network) : loop_(loop), network_(network) {}

  Hosts& hosts() const { return loop_.hosts(); }
  /// For making tasks.
  Traffic traffic(double window = kNever) const { return Traffic(network_.can_fail(), window); }
  std::shared_ptr<Activity> computation(NodeId node, int cores, double flops_per_core);
  std::shared_ptr<Activity> transfer(NodeId from, NodeId to, double bytes);
  std::shared_ptr<Activity> task(ParallelTask task);

  /// links.csv, if any task sent anything.
  void report(Outcome& outcome) override;
  bool amends_jobs() const override { return false; }

 private:
  EventLoop& loop_;
  Network& network_;
  Traffic detours_{false};
  BytesByLink carried_;
};

/// A job's ranks on one node. Rank i is on its i-th lowest core.
struct RanksOnNode {
  NodeId node;
  int count;
};

/// The cores that an exclusive job holds beyond its own have no rank.
inline std::vector<RanksOnNode> ranks_on(std::span<const NodeShare> shares, int ranks) {
  std::int64_t cores = 0;
  for (const NodeShare& share : shares) cores += share.room.cores;
  std::vector<RanksOnNode> nodes;
  for (const NodeShare& share : shares) {
    const auto even =
        static_cast<int>(ranks / std::ssize(shares) + (std::ssize(nodes) < ranks % std::ssize(shares) ? 1 : 0));
    nodes.push_back({share.node, cores == ranks ? share.room.cores : even});
  }
  return nodes;
}

inline std::vector<NodeId> node_of_each_rank(const std::vector<RanksOnNode>& nodes) {
  std::vector<NodeId> each;
  for (const auto [node, count] : nodes) each.insert(each.end(), count, node);
  return each;
}

/// For logged jobs, by the `execution.*` parameters. Empty if none communicates.
Communicator make_communication(World& world, Activities& activities);
/// Runs a workload's TaskProfiles as parallel tasks.
std::unique_ptr<Execution> make_batsim_execution(World& world, Activities& activities);
/// Gives each subprogram its user's request when it is submitted, and its script when it is started.
std::unique_ptr<Execution> make_program_execution(World& world, Activities& activities);
/// Adds the `programs.*` metrics, programs.csv, and the graphs that the report draws. Energy must be reported first.
void report_programs(const Workload& workload, const Cluster& cluster, Outcome& outcome);

/// What one subprogram used in each of its possible shapes.
struct SizingRuns {
  std::vector<program::Sizing> shapes;
  std::vector<program::Usage> usages;
};

/// Exhaustive search: simulates every subprogram alone on the platform, in each possible shape. The result is by
/// program, then by subprogram. It uses up the platform's SimGrid engine.
std::vector<std::vector<SizingRuns>> try_all_shapes(std::span<const program::Program> programs, Hosts& hosts);

}  // namespace egret
