#pragma once

#include "models/replay/outcome.hpp"

namespace egret {

/// Adds the `programs.*` metrics, programs.csv, and the graphs that the report draws. Energy must be reported first.
void report_programs(const Workload& workload, const Cluster& cluster, Outcome& outcome);

}  // namespace egret
