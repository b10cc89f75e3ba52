#include "sim/workload/preempted.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "sim/workload/selection.hpp"

namespace egret {
namespace {

void take_over(Workload& workload, JobId first, JobId later) {
  Job& kept = workload.jobs[first];
  const Job as_submitted = std::exchange(kept, workload.jobs[later]);
  kept.request.id = first;
  kept.request.submit = as_submitted.request.submit;
  kept.line = as_submitted.line;
  workload.skipped.push_back({std::string(workload.job_names[later]), workload.jobs[later].line,
                              "attempt after a preemption, merged into the job's first"});
  const RecordedRun begun = workload.recorded_run(first);
  const RecordedRun last = workload.recorded_run(later);
  if (begun.start < kNever)
    workload.recorded[first] = {last.start, last.start - (begun.start - begun.wait), last.nodes};
}

/// Returns how many attempts were merged into earlier ones.
std::size_t merge_attempts(Workload& workload) {
  std::vector<bool> was_preempted;
  was_preempted.reserve(workload.jobs.size());
  for (const Job& job : workload.jobs) was_preempted.push_back(workload.was_preempted(job));
  std::vector<JobId> first_attempt(workload.jobs.size());
  std::iota(first_attempt.begin(), first_attempt.end(), 0);
  std::vector<Dependency> kept;
  for (const auto& [later, earlier, delay] : workload.dependencies) {  // A job's attempts are linked in their order.
    if (was_preempted[earlier]) {
      take_over(workload, first_attempt[later] = first_attempt[earlier], later);
    } else {
      kept.push_back({later, first_attempt[earlier], delay});
    }
  }
  workload.dependencies = std::move(kept);
  const std::size_t merged =
      std::erase_if(workload.jobs, [&](const Job& job) { return first_attempt[job.request.id] != job.request.id; });
  std::ranges::stable_sort(workload.skipped, {}, &DroppedJob::line);
  renumber_jobs(workload);
  return merged;
}

}  // namespace

void settle_preempted_attempts(Workload& workload, const Settings& settings,
                               const std::function<bool()>& site_preempts) {
  const std::size_t preempted = workload.preempted_lines.size();
  if (preempted == 0) return;
  const auto choice = settings.find(kPreemptedAttempts);
  if (choice ? choice == "merge" : site_preempts()) {
    if (const std::size_t cancelled = preempted - merge_attempts(workload); cancelled > 0) {
      workload.notices.push_back(
          fmt::format("{} jobs of the log never ran again after a preemption, so they take only the time that they had",
                      cancelled));
    }
  } else if (!choice) {
    workload.notices.push_back(fmt::format(
        "{} attempts that the log's scheduler preempted run as jobs; --set {}=merge leaves that lost work out",
        preempted, kPreemptedAttempts.name()));
  }
}

}  // namespace egret
