#include "models/program/program_set.hpp"

#include <algorithm>

namespace egret {
namespace {

const Parameter<double> kUserEfficiency(
    {.name = "programs.efficiency",
     .help = "Where a description names no width, its user asks for the fastest shape with this parallel efficiency.",
     .fallback = 0.7,
     .max = 1,
     .used_by = "on a workload of programs"});
const Parameter<double> kLimitFactor(
    {.name = "programs.limit_factor",
     .help =
         "Where a description gives no limit, policies are told this multiple of the expected time. It kills nothing.",
     .fallback = 1.5,
     .min = 1,
     .max = 1000,
     .used_by = "on a workload of programs"});

constexpr Seconds kLeastSubprogramLimit = 1e-3;

}  // namespace

SubprogramRequests::SubprogramRequests(const Cluster& cluster, const Settings& settings)
    : cluster_(cluster),
      efficiency_(settings.get(kUserEfficiency)),
      limit_factor_(settings.get(kLimitFactor)),
      uses_network_(settings.get(kProgramsNetwork)) {}

program::Request SubprogramRequests::asked(const program::Subprogram& subprogram,
                                           std::optional<int> logged_cores) const {
  return sensible_request(subprogram, cluster_, subprogram.cores ? subprogram.cores : logged_cores, efficiency_);
}

Seconds SubprogramRequests::expected_time(const program::Subprogram& subprogram, program::Sizing shape) const {
  const NodeClass& nodes = cluster_.classes()[shape.node_class];
  const Seconds time = estimate(subprogram, cluster_, shape).time;
  if (!uses_network_) return time - exchange_time(subprogram, nodes, shape.cores);
  double bytes = 0;
  for (const program::Input& input : subprogram.inputs) bytes += input.bytes;
  return time + (nodes.bandwidth > 0 ? bytes / nodes.bandwidth : 0);
}

Seconds SubprogramRequests::apply(const program::Subprogram& subprogram, program::Request request,
                                  JobRequest& job) const {
  job.cores = request.cores;
  job.allowed_classes = request.classes;
  job.memory_per_core = memory_per_core(subprogram, request.cores);
  Seconds longest = 0;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    if (!contains(request.classes, id)) continue;
    longest = std::max(longest, expected_time(subprogram, {id, request.cores}) / cluster_.duration(1, id));
  }
  job.limit = subprogram.limit.value_or(std::max(limit_factor_ * longest, kLeastSubprogramLimit));
  return longest;
}

}  // namespace egret
