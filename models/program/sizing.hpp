#pragma once

#include <optional>
#include <vector>

#include "models/core/cluster.hpp"
#include "models/program/program.hpp"

namespace egret::program {

/// Where a subprogram runs, and how wide.
struct Sizing {
  ClassId node_class = 0;
  int cores = 1;

  bool operator==(const Sizing&) const = default;
};

/// What a subprogram uses, from its first instruction to its last.
struct Usage {
  Seconds time = 0;
  double cost = 0;
  double joules = 0;
};

enum class Goal { kTime, kCost, kEnergy };
inline constexpr std::array<std::string_view, 3> kGoalNames{"time", "cost", "energy"};

/// The part of `usage` that the goal makes least.
double spent(const Usage& usage, Goal goal);

/// The index of the choice for a goal. Of those within 3% of the least, it is the cheapest for time, else the fastest:
/// the last per cent of one is not worth any amount of the other.
std::size_t best_usage(std::span<const Usage> usages, Goal goal);

// A job is charged for its share of a node's cores: of the price, and of the power that the node draws when idle.
double price_per_core_second(const NodeClass& nodes);
double idle_watts_per_core(const NodeClass& nodes);
/// What a core draws on top of that while it computes.
double active_watts_per_core(const NodeClass& nodes);

/// How many times as fast a core of this class does the subprogram's parallel work, thanks to its share of the node's
/// accelerators. At least 1.
double acceleration(const Subprogram& subprogram, const NodeClass& nodes);

/// The time in which each node sends its `communication`. 0 on one node.
Seconds exchange_time(const Subprogram& subprogram, const NodeClass& nodes, int cores);

/// Amdahl's law plus the exchange between nodes, on whole nodes with no other traffic. Inputs are not counted.
Usage estimate(const Subprogram& subprogram, const Cluster& cluster, Sizing shape);

Bytes memory_per_core(const Subprogram& subprogram, int cores);

/// The widths worth trying, ascending: the least, powers of two within a node, whole nodes, and the most. Past 16 nodes
/// each step adds an eighth.
std::vector<int> width_ladder(const Subprogram& subprogram, const NodeClass& nodes);

/// Every class with its ladder. Empty when no one class holds the subprogram.
std::vector<Sizing> possible_shapes(const Subprogram& subprogram, const Cluster& cluster);

/// A Request names its classes in a ClassSet.
inline constexpr int kMaxClasses = std::numeric_limits<ClassSet>::digits;

/// What a user submits.
struct Request {
  int cores = 1;
  ClassSet classes = kAnyClass;
};

/// The request of a user who knows how the subprogram scales. The width is `cores` if given. Otherwise it is that of
/// the fastest shape whose parallel efficiency is at least `efficiency`, and classes over twice as slow are ruled out.
Request sensible_request(const Subprogram& subprogram, const Cluster& cluster, std::optional<int> cores,
                         double efficiency);

}  // namespace egret::program
