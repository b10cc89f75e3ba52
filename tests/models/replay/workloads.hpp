#pragma once

#include <string>
#include <vector>

#include "models/replay/replay.hpp"

namespace egret::checks {

struct TestJob {
  Seconds submit = 0;
  Seconds run = 0;
  Seconds limit = 0;  ///< 0: its run time.
  int cores = 1;
  Bytes memory_per_core = 0;
  JobShape shape{};
  NameId user = 0;
};

inline Workload workload_of(const std::vector<TestJob>& jobs) {
  Workload workload;
  for (const char* user : {"ada", "bob", "eve"}) workload.users.add(user);
  for (const TestJob& job : jobs) {
    const JobId id = workload.job_names.add(std::to_string(workload.jobs.size()));
    workload.jobs.push_back({{.id = id,
                              .cores = job.cores,
                              .submit = job.submit,
                              .limit = job.limit > 0 ? job.limit : job.run,
                              .memory_per_core = job.memory_per_core,
                              .user = job.user,
                              .shape = job.shape == JobShape() ? nullptr : workload.shapes.add(job.shape)},
                             job.run});
  }
  return workload;
}

inline Outcome run_to_end(Replay& replay) {
  while (replay.step()) continue;
  return replay.finish();
}

/// kNever for a job that did not run.
inline std::vector<Seconds> starts_of(const Outcome& outcome) {
  std::vector<Seconds> starts;
  starts.reserve(outcome.records.size());
  for (const JobRecord& record : outcome.records) starts.push_back(record.ran() ? record.start : kNever);
  return starts;
}

}  // namespace egret::checks
