#pragma once

#include "models/program/program_set.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// These two give null for a plain logged job.
inline const ProgramRun* find_run(const Workload& workload, JobId job) {
  return workload.programs ? workload.programs->find_run(job) : nullptr;
}

inline const program::Subprogram* find_subprogram(const Workload& workload, JobId job) {
  return workload.programs ? workload.programs->find_subprogram(job) : nullptr;
}

}  // namespace egret
