#include "sim/workload/selection.hpp"

#include <algorithm>

namespace egret {

void renumber_jobs(Workload& workload) {
  std::vector<std::optional<JobId>> new_ids(workload.job_names.size());
  NameTable names;
  for (Job& job : workload.jobs) {
    const JobId id = names.add(workload.job_names[job.request.id]);
    new_ids[job.request.id] = id;
    job.request.id = id;
  }
  workload.job_names = std::move(names);

  std::vector<Dependency> dependencies;
  for (const auto& [job, predecessor, delay] : workload.dependencies) {
    if (!new_ids[job]) continue;
    if (new_ids[predecessor]) {
      dependencies.push_back({*new_ids[job], *new_ids[predecessor], delay});
    } else {
      ++workload.repairs["preceding job not selected, ignored"];
    }
  }
  workload.dependencies = std::move(dependencies);
}

int widest_job(const Workload& workload) {
  int widest = 0;
  for (const Job& job : workload.jobs) widest = std::max(widest, job.request.cores);
  return widest;
}

}  // namespace egret
