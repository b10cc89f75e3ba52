#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "models/core/cluster.hpp"

namespace egret {

inline constexpr Bytes kUnlimitedMemory = std::numeric_limits<Bytes>::max();

/// Whose jobs hold a node, as sums over their cores, so that jobs are added and taken off like any other amount. In a
/// free room the sums are negative. They stay 0 on a site that has no use for them.
struct Tenancy {
  std::int16_t outside = 0;  ///< By JobShape::side.
  std::int16_t inside = 0;
  std::int16_t owned = 0;  ///< By jobs that own their nodes.
  std::int16_t cores = 0;
  std::uint32_t tenants = 0;  ///< The sum of JobShape::tenant, which shows whether all are one.

  Tenancy plus(int times, const Tenancy& other) const {
    const auto sum = [&](int own, int more) { return static_cast<std::int16_t>(own + times * more); };
    return {sum(outside, other.outside), sum(inside, other.inside), sum(owned, other.owned), sum(cores, other.cores),
            tenants + static_cast<std::uint32_t>(times) * other.tenants};
  }
  /// Whether such a job may join them.
  bool admits(const JobShape* shape) const {
    if (cores == 0 || shape == nullptr) return owned == 0;
    return (owned == 0 && !shape->owns_nodes) || tenants == static_cast<std::uint32_t>(cores) * shape->tenant;
  }
  bool operator==(const Tenancy&) const = default;
};

/// What one node has free, or what a job takes of it.
struct Room {
  /// By NodeClass::resources. A large one is counted in units of a power of two, so that a room stays small.
  using Amounts = std::array<std::int16_t, NodeResource::kMostInNode>;

  int cores = 0;
  Bytes memory = 0;
  int gpus = 0;
  Amounts resources{};
  Tenancy tenancy{};

  static Room of_idle(const NodeClass& nodes) {
    Room idle{nodes.cores, nodes.memory.value_or(kUnlimitedMemory), nodes.accelerators};
    if (!nodes.resources.empty()) idle.resources = amounts_of(nodes);
    return idle;
  }
  static Amounts amounts_of(const NodeClass& nodes);

  /// Adds all else that a job on so many `job_nodes` takes of such a node with these cores and GPUs.
  void complete(const JobShape* shape, const NodeClass& nodes, int job_nodes);
  /// Of a job's share: what it keeps while it is suspended.
  Room kept_in_suspension(const NodeClass& nodes) const;

  /// How many cores fit here with this much memory each.
  int cores_with(Bytes memory_per_core) const { return cores_with(cores, memory, memory_per_core); }
  static int cores_with(int cores, Bytes memory, Bytes memory_per_core) {
    if (cores <= 0 || memory < 0) return 0;
    return memory_per_core == 0 ? cores : static_cast<int>(std::min<Bytes>(cores, memory / memory_per_core));
  }
  /// The same for cores that each take this.
  int cores_like(const Room& core) const;
  /// It leaves the tenancy to Tenancy::admits().
  bool holds(const Room& other) const {
    if (cores < other.cores || memory < other.memory || gpus < other.gpus) return false;
    int lacks = 0;
    for (std::size_t slot = 0; slot < resources.size(); ++slot)
      lacks |= resources[slot] < other.resources[slot] ? 1 : 0;
    return lacks == 0;
  }
  void add(int times, const Room& other) {
    cores += times * other.cores;
    memory += times * other.memory;
    gpus += times * other.gpus;
    if (other.is_plain()) return;
    tenancy = tenancy.plus(times, other.tenancy);
    for (std::size_t slot = 0; slot < resources.size(); ++slot)
      resources[slot] = static_cast<std::int16_t>(resources[slot] + times * other.resources[slot]);
  }
  Room plus(int times, const Room& other) const {
    Room sum = *this;
    sum.add(times, other);
    return sum;
  }
  /// Whether it has only cores, memory and GPUs.
  bool is_plain() const {
    const auto amounts = std::bit_cast<std::array<std::uint64_t, 2>>(resources);
    const auto sums = std::bit_cast<std::array<std::uint32_t, 3>>(tenancy);
    return (amounts[0] | amounts[1] | sums[0] | sums[1] | sums[2]) == 0;
  }
  /// Of two free rooms: what both leave.
  Room at_most(const Room& other) const;
  bool operator==(const Room& other) const {
    return cores == other.cores && memory == other.memory && gpus == other.gpus &&
           (is_plain() ? other.is_plain() : resources == other.resources && tenancy == other.tenancy);
  }
};

/// What a job holds of one node. Memory that has no limit is not held.
struct NodeShare {
  NodeId node;
  Room room;

  bool operator==(const NodeShare&) const = default;
};

}  // namespace egret
