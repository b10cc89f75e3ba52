#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/core/job.hpp"
#include "models/program/program.hpp"

namespace egret {

/// One submission of a program.
struct ProgramRun {
  std::string name;
  std::size_t description = 0;
  Seconds submit = 0;
  JobId first_job = 0;         ///< Its subprograms are this job and those that follow, in the description's order.
  std::optional<int> cores{};  ///< The width of the logged job that it stands for.
};

/// A list of programs that is drawn anew from each run's seed.
struct ProgramRecipe {
  int count;
  Seconds mean_gap;
};

/// The programs behind a workload's jobs.
struct ProgramSet {
  /// Until the programs are expanded, a job's executable is its index here, and there are no runs.
  std::vector<program::Program> descriptions;
  std::optional<ProgramRecipe> recipe{};
  std::vector<ProgramRun> runs{};
  std::vector<std::optional<std::uint32_t>> run_of_job{};  ///< Nothing for a plain logged job.

  const ProgramRun* find_run(JobId job) const { return run_of_job[job] ? &runs[*run_of_job[job]] : nullptr; }
  const program::Program& program_of(const ProgramRun& run) const { return descriptions[run.description]; }
  const program::Subprogram* find_subprogram(JobId job) const {
    const ProgramRun* run = find_run(job);
    return run != nullptr ? &program_of(*run).subprograms[job - run->first_job] : nullptr;
  }
};

}  // namespace egret
