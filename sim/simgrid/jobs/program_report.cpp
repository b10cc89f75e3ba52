#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/program/resources.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/metrics.hpp"
#include "sim/simgrid/jobs/executions.hpp"
#include "sim/workload/programs/load.hpp"

namespace egret {
namespace {

constexpr std::size_t kMostGraphsKept = 24;
constexpr std::size_t kLargestGraphKept = 1000;  ///< Subprograms.

struct ProgramTotals {
  Seconds start = kNever;
  Seconds finish = -kNever;
  double cost = 0;
  double joules = 0;
  std::size_t completed = 0;
};

ProgramTotals total_of_program(const ProgramRun& run, std::size_t size, const Cluster& cluster,
                               const Outcome& outcome) {
  const auto energy = outcome.columns.find("energy");
  ProgramTotals totals;
  for (JobId job = run.first_job; job < run.first_job + size; ++job) {
    const JobRecord& record = outcome.records[job];
    if (!record.ran()) continue;
    totals.start = std::min(totals.start, record.start);
    totals.finish = std::max(totals.finish, record.start + record.run_time);
    totals.cost += cluster.cost_of(outcome.cores(record), record.run_time);
    totals.joules += energy != outcome.columns.end() ? energy->second[job] : 0;
    totals.completed += record.state == JobState::kCompleted ? 1 : 0;
  }
  return totals;
}

/// A program's submission is that of its first subprograms, which a log's dependencies may have put off.
Seconds submission_of_program(const Workload& workload, const ProgramRun& run, std::size_t size) {
  const auto jobs = std::span(workload.jobs).subspan(run.first_job, size);
  return std::ranges::min_element(jobs, {}, [](const Job& job) { return job.request.submit; })->request.submit;
}

/// The first run of each description, with the job of each of its subprograms.
std::string program_graphs_text(const Workload& workload) {
  const ProgramSet& programs = *workload.programs;
  std::vector<bool> is_kept(programs.descriptions.size());
  Json graphs = Json::array();
  for (const ProgramRun& run : programs.runs) {
    if (graphs.size() == kMostGraphsKept) break;
    if (is_kept[run.description] || programs.program_of(run).subprograms.size() > kLargestGraphKept) continue;
    is_kept[run.description] = true;
    program::Program description = programs.program_of(run);
    description.characteristics = characteristics_of(description);
    Json jobs = Json::array();
    for (JobId i = 0; i < description.subprograms.size(); ++i) jobs.push_back(workload.job_names[run.first_job + i]);
    graphs.push_back({{"name", run.name}, {"jobs", std::move(jobs)}, {"description", to_json(description)}});
  }
  return to_text(Json{{"format_version", 1}, {"programs", std::move(graphs)}});
}

}  // namespace

void report_programs(const Workload& workload, const Cluster& cluster, Outcome& outcome) {
  const ProgramSet& programs = *workload.programs;
  std::string table =
      "program,description,subprograms,completed,submission_time,starting_time,finish_time,turnaround_time,cost,"
      "energy\n";
  std::int64_t completed = 0;
  std::int64_t measured = 0;
  Seconds turnaround_sum = 0;
  Seconds longest_turnaround = 0;
  for (const ProgramRun& run : programs.runs) {
    const std::size_t size = programs.program_of(run).subprograms.size();
    const ProgramTotals totals = total_of_program(run, size, cluster, outcome);
    const Seconds submit = submission_of_program(workload, run, size);
    const auto time_cell = [&](Seconds time) { return totals.start < kNever ? csv_number(time) : ""; };
    const Seconds origin = workload.origin;
    table += fmt::format("{},{},{},{},{},{},{},{},{},{}\n", csv_text(run.name), csv_text(programs.program_of(run).name),
                         size, totals.completed, csv_number(origin + submit), time_cell(origin + totals.start),
                         time_cell(origin + totals.finish), time_cell(totals.finish - submit), csv_number(totals.cost),
                         csv_number(totals.joules));
    if (totals.completed < size) continue;
    ++completed;
    if (submit < workload.measured_from) continue;
    ++measured;
    turnaround_sum += totals.finish - submit;
    longest_turnaround = std::max(longest_turnaround, totals.finish - submit);
  }
  outcome.metrics["programs.submitted"] = static_cast<std::int64_t>(programs.runs.size());
  outcome.metrics["programs.completed"] = completed;
  if (measured > 0) {
    outcome.metrics["programs.mean_turnaround"] = turnaround_sum / static_cast<double>(measured);
    outcome.metrics["programs.max_turnaround"] = longest_turnaround;
  }
  outcome.files["programs.csv"] = std::move(table);
  outcome.files["program_graphs.json"] = program_graphs_text(workload);
}

}  // namespace egret
