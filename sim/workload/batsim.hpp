#pragma once

#include "models/core/cluster.hpp"
#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// Reads a Batsim workload whose profiles are delays or homogeneous parallel tasks.
Workload read_batsim(const JsonField& root, const std::string& file, const Settings& settings);

/// Gives each parallel task the time that it takes alone: as in SimGrid, it computes and communicates at once, so the
/// slower of the two decides.
void time_parallel_work(Workload& workload, const Cluster& cluster);

}  // namespace egret
