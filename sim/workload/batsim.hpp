#pragma once

#include "models/core/cluster.hpp"
#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// Reads a Batsim workload.
Workload read_batsim(const JsonField& root, const std::string& file, const Settings& settings);

/// Gives each parallel task an estimate of the time that it takes alone on the slowest nodes, for the offered load, the
/// oracle and a missing walltime.
void time_parallel_work(Workload& workload, const Cluster& cluster);

}  // namespace egret
