#include "sim/workload/load.hpp"
#include "sim/workload/selection.hpp"

namespace egret {
namespace {

const Parameter<std::int64_t> kFirstJobs({.name = "workload.jobs", .help = "Take only the first N jobs.", .min = 1});

}  // namespace

void transform_workload(Workload& workload, const Cluster& /*cluster*/, const Settings& settings,
                        std::uint64_t /*seed*/) {
  const auto count = settings.find(kFirstJobs);
  if (!count || *count >= std::ssize(workload.jobs)) return;
  workload.jobs.resize(*count);
  renumber_jobs(workload);
}

}  // namespace egret
