#pragma once

#include <cstdint>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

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
