#pragma once

#include <array>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

/// The nodes of a job's partitions, and the tier in which it waits for them.
class Pool {
 public:
  static constexpr std::size_t kResources = 3;

  Pool(const Cluster& cluster, std::vector<ClassId> own_classes, std::int64_t own_tier, PoolId alike);

  bool has(ClassId node_class) const { return std::ranges::binary_search(classes, node_class); }
  bool shares_nodes_with(const Pool& other) const {
    return std::ranges::any_of(classes, [&](ClassId id) { return other.has(id); });
  }

  /// The job's shares of the pool's cores, memory and GPUs, each as a number of cores. Whole nodes count in full.
  std::array<double, kResources> widths_of(const JobRequest& job) const {
    std::array<double, kResources> widths{1.0 * job.cores,
                                          job.cores * static_cast<double>(job.memory_per_core) * cores_per_byte_, 0};
    if (job.shape == nullptr) return widths;
    if (job.shape->exclusive) widths[0] = std::max(widths[0], job.shape->nodes * cores_per_node_);
    widths[2] = job.shape->gpus * cores_per_gpu_;
    return widths;
  }

  /// The largest of those.
  double width_of(const JobRequest& job) const {
    if (job.shape == nullptr && job.memory_per_core == 0) return job.cores;
    return std::min<double>(std::ranges::max(widths_of(job)), cores);
  }

  double share_of(const JobRequest& job) const { return width_of(job) * share_of_core_; }

  std::vector<ClassId> classes;  ///< Ascending.
  std::int64_t tier;             ///< A higher one goes first.
  PoolId first_alike;            ///< The first pool that has the same nodes.
  int cores = 0;

 private:
  double share_of_core_ = 0;
  double cores_per_byte_ = 0;
  double cores_per_gpu_ = 0;
  double cores_per_node_ = 0;
};

/// By JobRequest::pool. The first is the whole machine, for the jobs that the site gives no other.
class Pools {
 public:
  explicit Pools(const Cluster& cluster);

  /// The same nodes and tier give the same id again, which is never 0.
  PoolId add(std::vector<ClassId> classes, std::int64_t tier);

  std::size_t size() const { return pools_.size(); }
  const Pool& operator[](PoolId id) const { return pools_[id]; }
  const Pool& of(const JobRequest& job) const { return pools_[job.pool]; }

 private:
  const Cluster* cluster_;
  std::vector<Pool> pools_;
};

}  // namespace egret
