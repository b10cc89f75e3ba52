#pragma once

#include <optional>

#include "models/core/cluster.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// The work of the jobs that can run, each up to its limit, over the work that the cluster could do between the first
/// submission and the last. Nothing if those are one instant. Jobs from before the export began do not count.
std::optional<double> offered_load(const Workload& workload, const Cluster& cluster);

}  // namespace egret
