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

void keep_jobs(Workload& workload, std::size_t begin, std::size_t end) {
  std::vector<Job>& jobs = workload.jobs;
  const bool cuts_head = begin > 0;
  const bool cuts_tail = end < jobs.size();
  if (!cuts_head && !cuts_tail) return;
  jobs = std::vector(jobs.begin() + begin, jobs.begin() + end);
  const auto [first, last] = std::ranges::minmax(jobs, {}, &Job::line);
  std::erase_if(workload.skipped, [&, first_line = first.line, last_line = last.line](const DroppedJob& record) {
    return (cuts_head && record.line < first_line) || (cuts_tail && record.line > last_line);
  });
  renumber_jobs(workload);
}

int widest_job(const Workload& workload) {
  int widest = 0;
  for (const Job& job : workload.jobs) widest = std::max(widest, job.request.cores);
  return widest;
}

}  // namespace egret
