#include "models/core/machine.hpp"

#include <algorithm>
#include <utility>

#include "models/core/error.hpp"

namespace egret {
namespace {

constexpr Bytes kUnlimitedMemory = std::numeric_limits<Bytes>::max();

void append_range(CoreSet& cores, CoreRange range, std::size_t first_of_class) {
  if (cores.size() > first_of_class && cores.back().end == range.begin) {
    cores.back().end = range.end;
  } else {
    cores.push_back(range);
  }
}

/// The first range that ends after `core`.
template <class Ranges>
auto range_after(Ranges& ranges, CoreId core) {
  return std::ranges::upper_bound(ranges, core, {}, &CoreRange::end);
}

}  // namespace

Machine::Machine(const Cluster& cluster)
    : cluster_(&cluster), least_memory_per_core_(kUnlimitedMemory), total_free_(cluster.core_count()) {
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    pools_.push_back(
        {.ranges = {cluster.class_cores(id)}, .free = nodes.total_cores(), .working = nodes.total_cores()});
    if (nodes.memory) least_memory_per_core_ = std::min(least_memory_per_core_, *nodes.memory / nodes.cores);
  }
  if (least_memory_per_core_ == kUnlimitedMemory) return;
  for (const NodeClass& nodes : cluster.classes()) {
    rooms_.insert(rooms_.end(), nodes.count, {nodes.cores, nodes.memory.value_or(kUnlimitedMemory)});
  }
}

bool Machine::memory_matters(const JobRequest& job) const {
  return job.memory_per_core > 0 && (heavy_jobs_ > 0 || is_memory_heavy(job));
}

int Machine::supply(const JobRequest& job, ClassId node_class) const {
  const Pool& pool = pools_[node_class];
  if (pool.free <= 0 || !contains(job.allowed_classes, node_class)) return 0;
  if (!memory_matters(job) || !cluster_->classes()[node_class].memory) return pool.free;
  Bytes cores = 0;
  for (NodeId node = cluster_->first_node(node_class); node < cluster_->first_node(node_class + 1); ++node) {
    cores += rooms_[node].cores_with(job.memory_per_core);
  }
  // Promised jobs have no nodes yet. Suppose that they take the room which this job could use.
  cores -= std::max<Bytes>(pool.promised, (pool.promised_memory + job.memory_per_core - 1) / job.memory_per_core);
  return static_cast<int>(std::max<Bytes>(cores, 0));
}

bool Machine::fits(const JobRequest& job, const Grant& grant) const {
  ClassId previous = -1;
  int cores = 0;
  for (const auto [node_class, count] : grant) {
    if (node_class <= previous || node_class >= cluster_->class_count()) return false;
    if (count <= 0 || count > supply(job, node_class)) return false;
    previous = node_class;
    cores += count;
  }
  return cores == job.cores;
}

void Machine::choose_cores(const JobRequest& job, const Grant& grant, CoreSet& chosen) const {
  chosen.clear();
  for (const ClassShare& share : grant) {
    if (memory_matters(job)) {
      choose_by_memory(job, share, chosen);
    } else {
      choose_by_count(share, chosen);
    }
  }
}

void Machine::choose_by_count(ClassShare share, CoreSet& chosen) const {
  const CoreSet& ranges = pools_[share.node_class].ranges;
  const CoreRange* tightest = nullptr;
  for (const CoreRange& range : ranges) {
    if (range.size() < share.cores || (tightest != nullptr && range.size() >= tightest->size())) continue;
    tightest = &range;
    if (range.size() == share.cores) break;
  }
  if (tightest == nullptr) {
    for (auto range = ranges.begin(); share.cores > 0; ++range) {
      chosen.push_back({range->begin, range->begin + std::min(share.cores, range->size())});
      share.cores -= chosen.back().size();
    }
    return;
  }
  const auto nodes_in = [&](CoreRange range) {
    return cluster_->node_of_core(range.end - 1) - cluster_->node_of_core(range.begin);
  };
  const CoreRange front{tightest->begin, tightest->begin + share.cores};
  const CoreRange back{tightest->end - share.cores, tightest->end};
  const bool is_multicore = cluster_->classes()[share.node_class].cores > 1;
  chosen.push_back(is_multicore && nodes_in(back) < nodes_in(front) ? back : front);
}

void Machine::choose_by_memory(const JobRequest& job, ClassShare share, CoreSet& chosen) const {
  const CoreSet& ranges = pools_[share.node_class].ranges;
  const std::size_t first_of_class = chosen.size();
  for (NodeId node = cluster_->first_node(share.node_class); share.cores > 0; ++node) {
    int wanted = std::min(share.cores, rooms_[node].cores_with(job.memory_per_core));
    if (wanted == 0) continue;
    share.cores -= wanted;
    const CoreRange own = cluster_->node_cores(node);
    for (auto range = range_after(ranges, own.begin); wanted > 0; ++range) {
      const CoreId begin = std::max(range->begin, own.begin);
      const int count = std::min(wanted, range->end - begin);
      append_range(chosen, {begin, begin + count}, first_of_class);
      wanted -= count;
    }
  }
}

void Machine::take(const JobRequest& job, std::span<const CoreRange> cores) {
  for (const CoreRange& range : cores) remove_free(range);
  add_room(job, cores, -1);
}

void Machine::release(const JobRequest& job, std::span<const CoreRange> cores) {
  for (const CoreRange& range : cores) add_free(range);
  add_room(job, cores, 1);
}

void Machine::add_room(const JobRequest& job, std::span<const CoreRange> cores, int sign) {
  if (rooms_.empty()) return;
  if (is_memory_heavy(job)) heavy_jobs_ -= sign;
  cluster_->for_each_node(cores, [&](NodeId node, int count) {
    rooms_[node].add(sign * count, job.memory_per_core);
    if (rooms_[node].memory < 0) throw SimulationError("node {} was given more memory than it has", node);
  });
}

void Machine::add_promise(const JobRequest& job, const Grant& grant, int sign) {
  if (is_memory_heavy(job)) heavy_jobs_ += sign;
  for (const auto [node_class, cores] : grant) {
    Pool& pool = pools_[node_class];
    pool.promised += sign * cores;
    pool.promised_memory += sign * cores * job.memory_per_core;
    pool.free -= sign * cores;
    total_free_ -= sign * cores;
  }
}

void Machine::remove_free(CoreRange range) {
  Pool& pool = pools_[cluster_->class_of_core(range.begin)];
  const auto holder = range_after(pool.ranges, range.begin);
  if (holder == pool.ranges.end() || holder->begin > range.begin || holder->end < range.end) {
    throw SimulationError("cores {}-{} were given to a job while not free", range.begin, range.end - 1);
  }
  pool.free -= range.size();
  total_free_ -= range.size();
  if (*holder == range) {
    pool.ranges.erase(holder);
  } else if (holder->begin == range.begin) {
    holder->begin = range.end;
  } else if (const CoreId end = std::exchange(holder->end, range.begin); end > range.end) {
    pool.ranges.insert(holder + 1, {range.end, end});
  }
}

void Machine::add_free(CoreRange range) {
  Pool& pool = pools_[cluster_->class_of_core(range.begin)];
  pool.free += range.size();
  total_free_ += range.size();
  const auto next = range_after(pool.ranges, range.begin);
  const bool joins_next = next != pool.ranges.end() && next->begin == range.end;
  if (next != pool.ranges.begin() && next[-1].end == range.begin) {
    next[-1].end = joins_next ? next->end : range.end;
    if (joins_next) pool.ranges.erase(next);
  } else if (joins_next) {
    next->begin = range.begin;
  } else {
    pool.ranges.insert(next, range);
  }
}

void Machine::take_down(NodeId node) {
  const CoreRange cores = cluster_->node_cores(node);
  take({}, {&cores, 1});
  pools_[cluster_->class_of_node(node)].working -= cores.size();
  down_.resize(cluster_->node_count());
  down_[node] = true;
}

void Machine::bring_up(NodeId node) {
  const CoreRange cores = cluster_->node_cores(node);
  release({}, {&cores, 1});
  pools_[cluster_->class_of_node(node)].working += cores.size();
  down_[node] = false;
}

}  // namespace egret
