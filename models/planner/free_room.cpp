#include "models/planner/free_room.hpp"

#include <algorithm>
#include <utility>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"

namespace egret {
namespace {

/// The first range that ends after `core`.
template <class Ranges>
auto range_after(Ranges& ranges, CoreId core) {
  return first_not(ranges, [&](const CoreRange& range) { return range.end <= core; });
}

[[noreturn]] void fail_not_free(CoreRange range) {
  throw SimulationError("cores {}-{} were given to a job while not free", range.begin, range.end - 1);
}

}  // namespace

FreeCores::FreeCores(const Cluster& cluster)
    : cluster_(&cluster), uses_bits_(cluster.class_count()), bits_(cluster.core_count()) {
  for (ClassId id = 0; id < cluster.class_count(); ++id) ranges_.push_back({cluster.class_cores(id)});
}

void FreeCores::use_bits(ClassId node_class) {
  uses_bits_[node_class] = 1;
  for (const CoreRange& range : std::exchange(ranges_[node_class], {})) bits_.add(range.begin, range.end);
}

bool FreeCores::is_free(CoreId core) const {
  if (bits_[core]) return true;
  const CoreSet& ranges = ranges_[cluster_->class_of_core(core)];
  const auto holder = range_after(ranges, core);
  return holder != ranges.end() && holder->begin <= core;
}

void FreeCores::mark(BitSet& cores) const {
  cores |= bits_;
  for (const CoreSet& ranges : ranges_) {
    for (const CoreRange& range : ranges) cores.add(range.begin, range.end);
  }
}

void FreeCores::choose(ClassShare share, CoreSet& chosen) const {
  const CoreSet& ranges = ranges_[share.node_class];
  // By the cores left over, then the position. Those of a range that is too small wrap around to the highest numbers.
  std::uint64_t best = ~std::uint64_t{0};
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    best = std::min(best, std::uint64_t{static_cast<std::uint32_t>(ranges[index].size() - share.cores)} << 32 | index);
  }
  if (best >> 63 != 0 || cluster_->fills_in_order()) {
    for (auto range = ranges.begin(); share.cores > 0; ++range) {
      chosen.push_back({range->begin, range->begin + std::min(share.cores, range->size())});
      share.cores -= chosen.back().size();
    }
    return;
  }
  const CoreRange* const tightest = &ranges[static_cast<std::uint32_t>(best)];
  const auto nodes_in = [&](CoreRange range) {
    return cluster_->node_of_core(range.end - 1) - cluster_->node_of_core(range.begin);
  };
  const CoreRange front{tightest->begin, tightest->begin + share.cores};
  const CoreRange back{tightest->end - share.cores, tightest->end};
  const bool is_multicore = cluster_->classes()[share.node_class].cores > 1;
  chosen.push_back(is_multicore && nodes_in(back) < nodes_in(front) ? back : front);
}

void FreeCores::choose(const NodeShare& share, CoreSet& chosen) const {
  const CoreRange own = cluster_->node_cores(share.node);
  const ClassId node_class = cluster_->class_of_node(share.node);
  const CoreId first_of_class = cluster_->class_cores(node_class).begin;
  const bool has_bits = uses_bits_[node_class] != 0;
  for (int core = own.begin, missing = share.room.cores; missing > 0; ++core) {
    if (core == own.end) fail_not_free(own);
    if (!(has_bits ? bits_[core] : is_free(core))) continue;
    if (chosen.empty() || chosen.back().end != core || core == first_of_class) chosen.push_back({core, core});
    ++chosen.back().end;
    --missing;
  }
}

void FreeCores::remove(CoreRange range, ClassId node_class) {
  if (uses_bits_[node_class] != 0) {
    if (bits_.count(range.begin, range.end) < range.size()) fail_not_free(range);
    return bits_.remove(range.begin, range.end);
  }
  CoreSet& ranges = ranges_[node_class];
  const auto holder = range_after(ranges, range.begin);
  if (holder == ranges.end() || holder->begin > range.begin || holder->end < range.end) fail_not_free(range);
  if (*holder == range) {
    ranges.erase(holder);
  } else if (holder->begin == range.begin) {
    holder->begin = range.end;
  } else if (const CoreId end = std::exchange(holder->end, range.begin); end > range.end) {
    ranges.insert(holder + 1, {range.end, end});
  }
}

void FreeCores::add(CoreRange range, ClassId node_class) {
  if (uses_bits_[node_class] != 0) return bits_.add(range.begin, range.end);
  add_range(ranges_[node_class], range, cluster_->class_cores(node_class));
}

}  // namespace egret
