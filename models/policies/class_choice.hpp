#pragma once

#include <algorithm>
#include <optional>

#include "models/core/cluster.hpp"

// For a policy that chooses classes from Machine::supply() itself. The Planner does this for those of the tree.
namespace egret {

/// Spreads a job over classes in the given order, taking up to supply(class) cores from each.
template <class Supply>
std::optional<Grant> spread(const JobRequest& job, std::span<const ClassId> classes, Supply supply) {
  Grant grant;
  int missing = job.cores;
  for (const ClassId node_class : classes) {
    const int cores = std::min<int>(missing, supply(node_class));
    if (cores <= 0) continue;
    grant.insert(std::ranges::upper_bound(grant, node_class, {}, &ClassShare::node_class), {node_class, cores});
    missing -= cores;
    if (missing == 0) return grant;
  }
  return std::nullopt;
}

/// The first grant, in the order of `classes`, that `supply` can cover and `accepts` takes. A job with `homes` stays in
/// one of them, and any other is spread.
template <class Supply, class Accepts>
std::optional<Grant> choose_grant(const JobRequest& job, ClassSet homes, std::span<const ClassId> classes,
                                  Supply supply, Accepts accepts) {
  if (homes == 0) {
    auto grant = spread(job, classes, supply);
    return grant && accepts(*grant) ? grant : std::nullopt;
  }
  for (const ClassId node_class : classes) {
    if (!contains(homes, node_class) || supply(node_class) < job.cores) continue;
    Grant grant{{node_class, job.cores}};
    if (accepts(grant)) return grant;
  }
  return std::nullopt;
}

/// Whether choose_grant() would find anything.
template <class Supply>
bool can_hold(const JobRequest& job, ClassSet homes, int class_count, Supply supply) {
  int total = 0;
  for (ClassId node_class = 0; node_class < class_count; ++node_class) {
    if (homes == 0) {
      total += std::max(0, supply(node_class));
    } else if (contains(homes, node_class)) {
      total = supply(node_class);
    }
    if (total >= job.cores) return true;
  }
  return false;
}

}  // namespace egret
