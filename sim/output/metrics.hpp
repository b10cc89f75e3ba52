#pragma once

#include "models/core/json.hpp"
#include "models/replay/outcome.hpp"

namespace egret {

inline constexpr int kSummaryFormatVersion = 1;

/// max(1, (wait + run) / max(run, 10 s)).
double bounded_slowdown(Seconds wait, Seconds run_time);

/// Each class's hourly node price, times the job's share of a node and its run time.
double job_cost(const Cluster& cluster, std::span<const CoreRange> cores, Seconds run_time);

std::map<std::string, std::int64_t> count_by_reason(const std::vector<DroppedJob>& jobs);

/// The counts and metrics of summary.json.
Json summarize(const Workload& workload, const Cluster& cluster, const Outcome& outcome);

}  // namespace egret
