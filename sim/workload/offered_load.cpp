#include "sim/workload/offered_load.hpp"

#include <algorithm>

#include "sim/workload/lead_in.hpp"

namespace egret {

std::optional<double> offered_load(const Workload& workload, const Cluster& cluster) {
  const auto jobs = std::span(workload.jobs).subspan(carried_in(workload));
  const Seconds span = jobs.back().request.submit - jobs.front().request.submit;
  if (span <= 0) return std::nullopt;
  double core_seconds = 0;
  for (const Job& job : jobs) {
    if (cluster.can_ever_run(job.request))
      core_seconds += job.request.cores * std::min(job.run_time, job.request.limit);
  }
  double reference_cores = 0;
  for (const NodeClass& nodes : cluster.classes()) {
    reference_cores += nodes.total_cores() * (nodes.speed / cluster.reference_speed());
  }
  return core_seconds / (reference_cores * span);
}

}  // namespace egret
