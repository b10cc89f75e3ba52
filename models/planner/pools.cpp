#include "models/planner/pools.hpp"

#include "models/core/error.hpp"

namespace egret {

Pool::Pool(const Cluster& cluster, std::vector<ClassId> own_classes, std::int64_t own_tier, PoolId alike)
    : classes(std::move(own_classes)), tier(own_tier), first_alike(alike) {
  double nodes = 0;
  double memory = 0;
  double gpus = 0;
  for (const ClassId id : classes) {
    const NodeClass& own = cluster.classes()[id];
    cores += own.total_cores();
    nodes += own.count;
    memory += own.memory ? own.count * static_cast<double>(*own.memory) : kNever;
    gpus += 1.0 * own.count * own.accelerators;
  }
  share_of_core_ = 1.0 / cores;
  cores_per_byte_ = memory > 0 ? cores / memory : 0;
  cores_per_gpu_ = gpus > 0 ? cores / gpus : 0;
  cores_per_node_ = cores / nodes;
}

Pools::Pools(const Cluster& cluster) : cluster_(&cluster) {
  std::vector<ClassId> all = cluster.by_speed();
  std::ranges::sort(all);
  pools_.emplace_back(cluster, std::move(all), 0, 0);
}

PoolId Pools::add(std::vector<ClassId> classes, std::int64_t tier) {
  const auto is_same = [&](const Pool& pool) { return pool.tier == tier && pool.classes == classes; };
  const auto id = std::find_if(pools_.begin() + 1, pools_.end(), is_same) - pools_.begin();
  if (id < std::ssize(pools_)) return static_cast<PoolId>(id);
  if (id > std::numeric_limits<PoolId>::max())
    throw InputError("the jobs name more than the limit of {} different lists of partitions and tiers", id - 1);
  const auto alike = static_cast<PoolId>(std::ranges::find(pools_, classes, &Pool::classes) - pools_.begin());
  pools_.emplace_back(*cluster_, std::move(classes), tier, alike);
  return static_cast<PoolId>(id);
}

}  // namespace egret
