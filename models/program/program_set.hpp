#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/core/job.hpp"
#include "models/core/parameter.hpp"
#include "models/program/program.hpp"
#include "models/program/sizing.hpp"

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

inline const Parameter<bool> kProgramsNetwork(
    {.name = "programs.network",
     .help = "Send the data of programs through SimGrid's network. With false, it moves in no time.",
     .fallback = true,
     .used_by = "on a workload of programs"});

inline const Parameter<std::string> kResourceModel(
    {.name = "programs.model",
     .help = "Classifiers from 'egret train --resources'. The built-in ones were trained on the platform hybrid.json.",
     .is_file = true,
     .used_by = "by neuro-fuzzy on a workload of programs, with programs.choice=classifier"});

/// Turns a subprogram and a width into the request of a job.
class SubprogramRequests {
 public:
  SubprogramRequests(const Cluster& cluster, const Settings& settings);

  /// What its user asks for. `logged_cores` is the width of the logged job that its program stands for.
  program::Request asked(const program::Subprogram& subprogram, std::optional<int> logged_cores) const;
  /// How long it should hold its cores, if every input comes from another node.
  Seconds expected_time(const program::Subprogram& subprogram, program::Sizing shape) const;
  /// Sets the job's width, classes, memory and limit. Returns its longest expected time, at the reference speed.
  Seconds apply(const program::Subprogram& subprogram, program::Request request, JobRequest& job) const;

 private:
  const Cluster& cluster_;
  double efficiency_;
  double limit_factor_;
  bool uses_network_;
};

}  // namespace egret
