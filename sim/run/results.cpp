#include "sim/run/results.hpp"

#include <future>
#include <nlohmann/json.hpp>

#include "models/core/file.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/metrics.hpp"
#include "sim/output/result_files.hpp"
#include "sim/output/shapes_file.hpp"
#include "sim/output/swf_schedule.hpp"
#include "sim/workload/dates.hpp"

namespace egret {
namespace {

const Parameter<bool> kWriteJobs({.name = "output.jobs",
                                  .help = "Write jobs.csv and the other per-job files.",
                                  .fallback = true});

const Parameter<bool> kWriteSwf({.name = "output.swf",
                                 .help = "Also write the schedule as an SWF log, schedule.swf.",
                                 .fallback = false});

/// With the nodes' names, for each class whose nodes are not simply CLASS-0, CLASS-1 and so on.
Json describe_with_names(const Cluster& cluster) {
  Json description = describe_cluster(cluster);
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    const auto name = [&](int node) { return cluster.node_name(cluster.first_node(id) + node); };
    int plain = 0;
    while (plain < nodes.count && name(plain) == nodes.name + '-' + std::to_string(plain)) ++plain;
    if (plain == nodes.count) continue;
    for (int node = 0; node < nodes.count; ++node) description["classes"][id]["node_names"].push_back(name(node));
  }
  return description;
}

/// For the jobs whose recorded wait began at another time than the simulated one, so that a report can compare them.
void write_logged_submissions(const Workload& workload, const Outcome& outcome, const std::filesystem::path& file) {
  constexpr Seconds kRounding = 1e-3;
  std::string rows;
  if (workload.dependencies.empty() && workload.joint_jobs.empty()) return;
  for (JobId job = 0; job < workload.recorded.size(); ++job) {
    const RecordedRun& run = workload.recorded[job];
    const Seconds submit = workload.origin + outcome.as_run(workload.jobs[job].request).submit;
    if (run.start < kNever && std::abs(run.start - run.wait - submit) > kRounding)
      rows += fmt::format("{},{}\n", csv_text(workload.job_names[job]), csv_number(run.start - run.wait));
  }
  if (!rows.empty()) write_file(file, "job_id,recorded_submission\n" + rows);
}

}  // namespace

ResultWriter::ResultWriter(const RunSpec& spec, const Inputs& inputs, std::filesystem::path folder)
    : spec_(spec), inputs_(inputs), folder_(std::move(folder)), summary_(inputs.workload, inputs.platform->cluster()) {
  if (spec.settings.get(kWriteJobs)) jobs_.emplace(inputs.workload, inputs.platform->cluster(), folder_ / "jobs.csv");
}

void ResultWriter::finish(const Outcome& outcome) {
  const Workload& workload = inputs_.workload;
  const Cluster& cluster = inputs_.platform->cluster();
  if (jobs_) jobs_->wait();
  auto summarized = std::async(std::launch::async, [&] { return summary_.finish(outcome); });
  if (jobs_) {
    jobs_->finish(outcome);
    write_dropped(workload, outcome, folder_ / "dropped.csv");
    if (!outcome.lost_attempts.empty()) write_attempts(workload, cluster, outcome, folder_ / "attempts.csv");
    write_logged_submissions(workload, outcome, folder_ / "submissions.csv");
    write_shapes(workload, cluster, outcome, folder_ / kShapesName);
    for (const auto& [name, contents] : outcome.files) write_file(folder_ / name, contents);
  }
  if (spec_.settings.get(kWriteSwf)) write_swf_schedule(workload, cluster, outcome, folder_ / "schedule.swf");
  Json summary = summarized.get();
  summary["policy"] = spec_.policy;
  write_file(folder_ / "summary.json", to_text(summary));
  Json machine = describe_with_names(cluster);
  if (const auto zero = LogDates::of(workload).zero) machine["unix_start_time"] = *zero;
  write_file(folder_ / "cluster.json", to_text(machine));
}

}  // namespace egret
