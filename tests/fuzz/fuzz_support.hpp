#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string_view>

#include "models/core/error.hpp"
#include "models/replay/workload.hpp"
#include "sim/text/text_input.hpp"

namespace egret {

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// What the engine relies on.
inline void require_sound(const Workload& workload) {
  require(!workload.jobs.empty() && workload.job_names.size() == workload.jobs.size() && workload.processors > 0);
  require(std::ranges::is_sorted(workload.jobs, {}, [](const Job& job) { return job.request.submit; }));
  for (JobId id = 0; id < workload.jobs.size(); ++id) {
    const Job& job = workload.jobs[id];
    require(job.request.id == id && job.request.cores > 0 && job.request.memory_per_core >= 0);
    require(job.run_time >= 0 && job.request.limit > 0 && job.request.submit >= 0);
    require(std::isfinite(job.run_time + job.request.limit + job.request.submit + job.used_memory_per_core));
    require(job.request.shape == nullptr || (job.request.shape->nodes <= job.request.cores && job.request.gpus() >= 0));
    require(!job.request.user || *job.request.user < workload.users.size());
  }
  require(workload.recorded.size() <= workload.jobs.size() &&
          workload.export_start <= workload.jobs.back().request.submit);
  for (const RecordedRun& run : workload.recorded)
    require(run.wait >= 0 && (!run.nodes || *run.nodes < workload.node_lists.size()));
  const auto is_job = [&](JobId id) { return id < workload.jobs.size(); };
  for (const JobArray& array : workload.arrays)
    require(array.most_active > 0 && std::ranges::all_of(array.tasks, is_job));
  for (const auto& parts : workload.joint_jobs) require(parts.size() > 1 && std::ranges::all_of(parts, is_job));
  for (const Dependency& link : workload.dependencies) {
    require(link.job != link.predecessor && std::max(link.job, link.predecessor) < workload.jobs.size());
  }
}

/// The only way out of a reader is an InputError of one line.
template <class Reader>
void require_clean_end(Reader read) {
  try {
    read();
  } catch (const InputError& error) {
    require(std::string_view(error.what()).find('\n') == std::string_view::npos);
  }
}

template <class Reader>
void fuzz_log_reader(const std::uint8_t* data, std::size_t size, Reader read) {
  require_clean_end([&] {
    std::istringstream bytes(std::string(data, data + size));
    TextInput input(bytes, "input");
    require_sound(read(input));
  });
}

}  // namespace egret
