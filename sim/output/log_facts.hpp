#pragma once

#include <filesystem>

#include "models/core/cluster.hpp"
#include "models/core/json.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// What `egret inspect` tells of a workload on a cluster, without simulating it.
Json log_facts(const Workload& workload, const Cluster& cluster);

/// The CSV file that `egret.log_plot` draws: each job's submit, run_time, limit, cores and user.
void write_log_table(const Workload& workload, const std::filesystem::path& file);

}  // namespace egret
