#pragma once

#include <cstdint>
#include <string>

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// Reads a workload file of any format, plain or compressed. "-" is standard input.
Workload read_workload(const std::string& file, const Settings& settings);

/// Makes the first submission the workload's origin, so that nothing depends on when the log began. Call it first.
void count_from_first_instant(Workload& workload);

/// Applies the `workload.*` parameters that select or reshape jobs.
void transform_workload(Workload& workload, const Cluster& cluster, const Settings& settings, std::uint64_t seed);

}  // namespace egret
