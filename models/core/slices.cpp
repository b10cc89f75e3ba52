#include "models/core/slices.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace egret {
namespace {

using Group = std::vector<Slices>;

std::vector<int> common_classes(const Slices& one, const Slices& other) {
  std::vector<int> both;
  std::ranges::set_intersection(one.classes, other.classes, std::back_inserter(both));
  return both;
}

int nodes_in(const std::vector<int>& classes, const Cluster& cluster) {
  int nodes = 0;
  for (const ClassId id : classes) nodes += cluster.classes()[id].count;
  return nodes;
}

void name_classes(Slices& slices, const JobRequest& job, const Cluster& cluster) {
  const std::vector<int> allowed = std::exchange(slices.classes, {});
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const bool is_allowed = allowed.empty() ? cluster.suits(job, id) : std::ranges::binary_search(allowed, id);
    if (is_allowed && Room::of_idle(cluster.classes()[id]).holds({slices.cores, slices.memory, slices.gpus}))
      slices.classes.push_back(id);
  }
}

/// Those that compete for nodes, directly or through others.
std::vector<Group> competing(const std::vector<Slices>& all) {
  std::vector<Group> groups;
  for (const Slices& next : all) {
    Group joined{next};
    std::erase_if(groups, [&](const Group& group) {
      if (std::ranges::all_of(group, [&](const Slices& own) { return common_classes(own, next).empty(); }))
        return false;
      joined.insert(joined.end(), group.begin(), group.end());
      return true;
    });
    groups.push_back(std::move(joined));
  }
  return groups;
}

/// Largest first, and each raised to the next. True if none had to be.
bool nest(Group& group) {
  std::ranges::stable_sort(group, std::greater(), [](const Slices& own) {
    return std::tuple(own.gpus, own.cores, own.memory, -std::ssize(own.classes));
  });
  bool was_nested = true;
  for (std::size_t next = group.size() - 1; next > 0; --next) {
    Slices& smaller = group[next];
    Slices& larger = group[next - 1];
    const Slices before = larger;
    larger.cores = std::max(larger.cores, smaller.cores);
    larger.memory = std::max(larger.memory, smaller.memory);
    larger.classes = common_classes(larger, smaller);
    was_nested = was_nested && larger == before;
    smaller.is_nested = true;
  }
  return was_nested;
}

/// The one with the least choice keeps its classes, and the others do without those. False if any is left short.
bool part_classes(Group& group, const Cluster& cluster) {
  std::ranges::stable_sort(group, {}, [&](const Slices& own) { return nodes_in(own.classes, cluster); });
  for (auto own = group.begin(); own != group.end(); ++own) {
    if (nodes_in(own->classes, cluster) < own->nodes) return false;
    for (Slices& later : std::span(own + 1, group.end()))
      std::erase_if(later.classes, [&](ClassId id) { return std::ranges::binary_search(own->classes, id); });
  }
  return true;
}

/// Lets nested slices take the size before theirs: all that have it already, and the cheapest while there are too many.
void merge_sizes(std::vector<Slices>& slices) {
  for (;;) {
    std::optional<std::pair<std::int64_t, std::size_t>> cheapest;
    for (std::size_t next = 1; next < slices.size(); ++next) {
      const Slices& own = slices[next];
      const Slices& larger = slices[next - 1];
      const bool is_same =
          std::tie(own.gpus, own.memory, own.classes) == std::tie(larger.gpus, larger.memory, larger.classes);
      const std::pair cost(std::int64_t{own.nodes} * (larger.cores - own.cores) + (is_same ? 0 : 1), next);
      if (own.is_nested && (!cheapest || cost < cheapest)) cheapest = cost;
    }
    if (!cheapest || (cheapest->first > 0 && slices.size() <= Demand::kSizes)) return;
    slices[cheapest->second - 1].nodes += slices[cheapest->second].nodes;
    slices.erase(slices.begin() + static_cast<std::ptrdiff_t>(cheapest->second));
  }
}

/// Shares `total` among the nodes as evenly as their idle rooms allow, rounding up. False if they have too little.
template <class Amount>
bool fill_evenly(std::vector<Slices>& nodes, Amount Slices::* amount, std::int64_t total) {
  std::ranges::stable_sort(nodes, {}, amount);
  int left = std::accumulate(nodes.begin(), nodes.end(), 0, [](int sum, const Slices& own) { return sum + own.nodes; });
  for (Slices& own : nodes) {
    own.*amount =
        static_cast<Amount>(std::min<std::int64_t>(own.*amount, (std::max<std::int64_t>(total, 0) + left - 1) / left));
    total -= std::int64_t{own.*amount} * own.nodes;
    left -= own.nodes;
  }
  return total <= 0;
}

/// The smallest nodes of `kinds`, which ascend, but for `large` of the largest.
std::optional<std::vector<Slices>> slices_on(const std::vector<Slices>& kinds, int large, const JobRequest& job) {
  std::vector<int> taken(kinds.size());
  const auto take = [&](auto order, int missing) {
    for (const std::size_t kind : order) {
      const int more = std::min(missing, kinds[kind].nodes - taken[kind]);
      taken[kind] += more;
      missing -= more;
    }
    return missing == 0;
  };
  const auto ascending = std::views::iota(std::size_t{0}, kinds.size());
  if (!take(std::views::reverse(ascending), large) || !take(ascending, job.shape->nodes - large)) return std::nullopt;
  std::vector<Slices> nodes;
  for (const std::size_t kind : ascending) {
    if (taken[kind] > 0) nodes.emplace_back(kinds[kind]).nodes = taken[kind];
  }
  const bool fits = fill_evenly(nodes, &Slices::cores, job.cores) && fill_evenly(nodes, &Slices::gpus, job.gpus()) &&
                    fill_evenly(nodes, &Slices::memory, job.cores * job.memory_per_core);
  for (Slices& own : nodes) own.cores = std::max(own.cores, 1);
  return fits ? std::optional(nodes) : std::nullopt;
}

}  // namespace

std::optional<std::vector<Slices>> arrange_slices(std::vector<Slices> slices, const JobRequest& job,
                                                  const Cluster& cluster) {
  for (Slices& own : slices) name_classes(own, job, cluster);
  std::vector<Slices> arranged;
  for (Group& parted : competing(slices)) {
    Group nested = parted;
    const Group& chosen = nest(nested) || !part_classes(parted, cluster) ? nested : parted;
    arranged.insert(arranged.end(), chosen.begin(), chosen.end());
  }
  merge_sizes(arranged);
  const bool has_classes = std::ranges::none_of(arranged, [](const Slices& own) { return own.classes.empty(); });
  return has_classes && arranged.size() <= Demand::kSizes ? std::optional(arranged) : std::nullopt;
}

bool spread_unevenly(JobRequest& job, const Cluster& cluster, ShapeTable& shapes) {
  if (job.shape == nullptr || job.shape->nodes < 2 || cluster.class_count() < 2 || cluster.can_ever_run(job))
    return false;
  JobShape shape = *job.shape;
  shape.slices.clear();
  JobRequest trial = job;
  trial.shape = &shape;
  for (int fabric = 0; fabric < cluster.fabric_count(); ++fabric) {
    std::vector<Slices> kinds;
    for (ClassId id = 0; id < cluster.class_count(); ++id) {
      const NodeClass& nodes = cluster.classes()[id];
      const Bytes memory = nodes.memory.value_or(job.cores * job.memory_per_core);
      if (nodes.fabric == fabric && cluster.suits(trial, id))
        kinds.push_back({nodes.count, nodes.real_cores(), nodes.accelerators, memory});
    }
    std::ranges::stable_sort(kinds, {}, [&](const Slices& own) {
      const auto share = [](auto has, auto asked) { return asked > 0 ? 1.0 * has / asked : kNever; };
      return std::min({share(own.cores, job.cores), share(own.gpus, job.gpus()),
                       share(own.memory, job.cores * job.memory_per_core)});
    });
    for (int large = 0; large <= std::min(shape.nodes, cluster.node_count()); ++large) {
      const auto nodes = slices_on(kinds, large, job);
      const auto arranged = nodes ? arrange_slices(*nodes, trial, cluster) : std::nullopt;
      if (!arranged) continue;
      shape.slices = *arranged;
      if (cluster.can_ever_run(trial)) {
        job.shape = shapes.add(shape);
        return true;
      }
      shape.slices.clear();
    }
  }
  return false;
}

}  // namespace egret
