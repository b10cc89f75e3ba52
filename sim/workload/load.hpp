#pragma once

#include <cstdint>
#include <string>

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"
#include "sim/workload/workload.hpp"

namespace egret {

/// Reads a workload file of any format, plain or compressed. "-" is standard input.
Workload read_workload(const std::string& file, const Settings& settings);

/// Applies the `workload.*` parameters that select or reshape jobs.
void transform_workload(Workload& workload, const Cluster& cluster, const Settings& settings, std::uint64_t seed);

}  // namespace egret
