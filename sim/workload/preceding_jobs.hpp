#pragma once

#include <string>
#include <unordered_map>

#include "models/replay/workload.hpp"

namespace egret {

struct PrecedingJob {
  std::string name;
  Seconds think_time = 0;
};

/// By the line of the job that waits.
using PrecedingJobs = std::unordered_map<std::uint32_t, PrecedingJob>;

/// Fills the workload's dependencies. One on a job that does not run, or that closes a cycle, is dropped and counted.
void link_preceding_jobs(Workload& workload, const PrecedingJobs& preceding);

}  // namespace egret
