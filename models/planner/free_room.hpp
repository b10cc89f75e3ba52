#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "models/core/bit_set.hpp"
#include "models/core/cluster.hpp"
#include "models/core/demand.hpp"

namespace egret {

/// Which cores no job holds. They are kept as ranges, so that nothing grows with the machine, until jobs are placed
/// node by node: that leaves a range on almost every node, and a bit for each core is then faster.
class FreeCores {
 public:
  explicit FreeCores(const Cluster& cluster);

  void use_bits(ClassId node_class);
  bool is_free(CoreId core) const;
  /// Sets their bits, by core.
  void mark(BitSet& cores) const;
  /// Only before use_bits() for the class.
  const CoreSet& ranges(ClassId node_class) const { return ranges_[node_class]; }

  /// Adds the smallest range that holds the share, else, or on a cluster that fills in order, the class's lowest
  /// cores. Only before use_bits().
  void choose(ClassShare share, CoreSet& chosen) const;
  /// Adds the node's lowest free cores.
  void choose(const NodeShare& share, CoreSet& chosen) const;

  /// Cores that are not free are a SimulationError.
  void remove(CoreRange range, ClassId node_class);
  void add(CoreRange range, ClassId node_class);

 private:
  const Cluster* cluster_;
  std::vector<CoreSet> ranges_;          ///< By class.
  std::vector<std::uint8_t> uses_bits_;  ///< By class.
  BitSet bits_;
};

/// Finds the next node that has some room without looking at those between: a tree of the most cores, memory and GPUs
/// that any node below has free. It knows nothing of other resources.
class RoomIndex {
 public:
  explicit RoomIndex(std::span<const Room> rooms) : leaves_(std::bit_ceil(rooms.size())), most_(2 * leaves_) {
    for (std::size_t node = 0; node < rooms.size(); ++node) most_[leaves_ + node] = usable(rooms[node]);
    for (std::size_t at = leaves_ - 1; at > 0; --at) most_[at] = most_below(at);
  }

  void set(NodeId node, const Room& room) {
    std::size_t at = leaves_ + node;
    most_[at] = usable(room);
    while ((at /= 2) > 0 && most_[at] != most_below(at)) most_[at] = most_below(at);
  }

  /// The first node of [from, end) that holds `least`, or `end`.
  NodeId next(NodeId from, NodeId end, const Room& least) const {
    if (from >= end || !most_[1].holds(least)) return end;
    std::size_t at = leaves_ + from;
    for (int height = 0; (at << height) < leaves_ + end;) {
      if (!most_[at].holds(least)) {
        const int climb = std::countr_zero(++at);  // To the largest subtree that begins here.
        at >>= climb;
        height += climb;
      } else if (height-- > 0) {
        at *= 2;
      } else {
        return static_cast<NodeId>(at - leaves_);
      }
    }
    return end;
  }

 private:
  struct Most {
    int cores = 0;
    int gpus = 0;
    Bytes memory = 0;

    bool holds(const Room& room) const { return cores >= room.cores && memory >= room.memory && gpus >= room.gpus; }
    bool operator==(const Most&) const = default;
  };

  /// Memory and GPUs are of no use without a core.
  static Most usable(const Room& room) { return room.cores > 0 ? Most{room.cores, room.gpus, room.memory} : Most(); }

  Most most_below(std::size_t at) const {
    const Most& left = most_[2 * at];
    const Most& right = most_[2 * at + 1];
    return {std::max(left.cores, right.cores), std::max(left.gpus, right.gpus), std::max(left.memory, right.memory)};
  }

  std::size_t leaves_;
  std::vector<Most> most_;
};

/// Knows when a count of each class's free cores says all there is to say about what fits. That is so while all of a
/// class's jobs can use any core, or all take whole nodes.
class Counting {
 public:
  explicit Counting(const Cluster& cluster) : cluster_(&cluster), ways_(cluster.class_count(), kByCore | kByNode) {}

  /// Whether it would stay so with this job in the class.
  bool is_exact(const JobRequest& job, ClassId node_class) const {
    return (ways_[node_class] & ways_of(job, cluster_->classes()[node_class])) != 0;
  }
  /// Counts the job among the class's. False once counting is no longer exact there.
  bool admit(const JobRequest& job, ClassId node_class) {
    return (ways_[node_class] &= ways_of(job, cluster_->classes()[node_class])) != 0;
  }

  /// Whether a node's memory could run out before its cores do.
  static bool is_memory_heavy(const JobRequest& job, const NodeClass& nodes) {
    return nodes.usable_cores(job.memory_per_core) < nodes.cores;
  }

 private:
  static constexpr std::uint8_t kByCore = 1;
  static constexpr std::uint8_t kByNode = 2;

  static std::uint8_t ways_of(const JobRequest& job, const NodeClass& nodes) {
    if (!nodes.resources.empty() || (job.shape != nullptr && job.shape->is_intricate())) return 0;
    if (nodes.cores == 1 && job.gpus() == 0) return kByCore | kByNode;
    if (!job.binds_nodes() || (job.cores == 1 && job.gpus() == 0 && !job.shape->exclusive)) {
      return is_memory_heavy(job, nodes) ? 0 : kByCore;
    }
    const JobShape& shape = *job.shape;
    if (shape.nodes == 0 || job.cores % shape.nodes != 0 || shape.gpus % shape.nodes != 0) return 0;
    return shape.exclusive || job.cores / shape.nodes == nodes.cores ? kByNode : 0;
  }

  const Cluster* cluster_;
  std::vector<std::uint8_t> ways_;
};

}  // namespace egret
