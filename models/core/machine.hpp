#pragma once

#include <span>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

/// Cores and memory of one node.
struct Room {
  int cores = 0;
  Bytes memory = 0;

  /// How many cores fit here with this much memory each.
  int cores_with(Bytes memory_per_core) const {
    return memory >= memory_per_core * cores ? cores : static_cast<int>(memory / memory_per_core);
  }
  void add(int more_cores, Bytes memory_per_core) {
    cores += more_cores;
    memory += more_cores * memory_per_core;
  }
};

/// What is free on a cluster now.
class Machine {
 public:
  explicit Machine(const Cluster& cluster);

  const Cluster& cluster() const { return *cluster_; }
  int free_cores() const { return total_free_; }
  int free_cores(ClassId node_class) const { return pools_[node_class].free; }
  /// The cores of the class's nodes that are up, busy or not.
  int working_cores(ClassId node_class) const { return pools_[node_class].working; }
  /// The cores that this class can give the job now, given its memory and its allowed classes.
  int supply(const JobRequest& job, ClassId node_class) const;
  bool fits(const JobRequest& job, const Grant& grant) const;
  /// False when memory cannot run out before cores do, so that counting cores is exact for this job.
  bool memory_matters(const JobRequest& job) const;
  /// What is free on each node, promises aside. Empty when no class has a memory limit.
  const std::vector<Room>& rooms() const { return rooms_; }
  bool is_up(NodeId node) const { return down_.empty() || !down_[node]; }

  /// Direct placement: chooses free cores for a grant that fits, in as few ranges as it can.
  void choose_cores(const JobRequest& job, const Grant& grant, CoreSet& chosen) const;
  void take(const JobRequest& job, std::span<const CoreRange> cores);
  void release(const JobRequest& job, std::span<const CoreRange> cores);

  /// Counts a grant as busy while its nodes are still being looked for.
  void promise(const JobRequest& job, const Grant& grant) { add_promise(job, grant, 1); }
  void withdraw_promise(const JobRequest& job, const Grant& grant) { add_promise(job, grant, -1); }

  /// The node must hold no job.
  void take_down(NodeId node);
  void bring_up(NodeId node);

 private:
  struct Pool {
    CoreSet ranges;  ///< Cores that no job holds, promised ones included.
    int free = 0;    ///< Less the promised ones, so below 0 when a node fails during a search.
    int promised = 0;
    int working = 0;
    Bytes promised_memory = 0;
  };

  bool is_memory_heavy(const JobRequest& job) const { return job.memory_per_core > least_memory_per_core_; }
  void add_promise(const JobRequest& job, const Grant& grant, int sign);
  void add_room(const JobRequest& job, std::span<const CoreRange> cores, int sign);
  void remove_free(CoreRange range);
  void add_free(CoreRange range);
  void choose_by_count(ClassShare share, CoreSet& chosen) const;
  void choose_by_memory(const JobRequest& job, ClassShare share, CoreSet& chosen) const;

  const Cluster* cluster_;
  std::vector<Pool> pools_;
  std::vector<Room> rooms_;
  std::vector<bool> down_;  ///< Per node. Empty until a node fails.
  Bytes least_memory_per_core_;
  int heavy_jobs_ = 0;  ///< Jobs on the machine that ask for more than that.
  int total_free_;
};

}  // namespace egret
