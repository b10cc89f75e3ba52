#include "sim/experiment/run.hpp"

#include <chrono>
#include <future>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/engine/simulation.hpp"
#include "sim/experiment/manifest.hpp"
#include "sim/experiment/result_folder.hpp"
#include "sim/output/metrics.hpp"
#include "sim/output/result_files.hpp"
#include "sim/output/swf_schedule.hpp"
#include "sim/workload/load.hpp"

namespace egret {
namespace {

const Parameter<double> kReferenceSpeed(
    {.name = "workload.reference_speed",
     .help = "The core speed at which the logged times hold. Unset: the slowest node's.",
     .unit = "flop/s",
     .min = 1,
     .max = 1e21});

const Parameter<bool> kWriteJobs({.name = "output.jobs",
                                  .help = "Write jobs.csv and the other per-job files.",
                                  .fallback = true});

const Parameter<bool> kWriteSwf({.name = "output.swf",
                                 .help = "Also write the schedule as an SWF log, schedule.swf.",
                                 .fallback = false});

std::vector<std::string> collect_notices(const Workload& workload, const Outcome& outcome) {
  std::vector<std::string> notices = workload.notices;
  for (const auto& [verb, counts] : {std::pair{"skipped", count_by_reason(workload.skipped)},
                                     {"repaired", workload.repairs},
                                     {"rejected", count_by_reason(outcome.rejected)}}) {
    for (const auto& [reason, count] : counts) {
      notices.push_back(fmt::format("{} {} {}: {}", verb, count, count == 1 ? "job" : "jobs", reason));
    }
  }
  notices.insert(notices.end(), outcome.notices.begin(), outcome.notices.end());
  return notices;
}

/// With the nodes' names, for each class whose nodes are not simply CLASS-0, CLASS-1 and so on.
Json describe_platform(const Platform& platform) {
  const Cluster& cluster = platform.cluster();
  Json description = describe_cluster(cluster);
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    const auto name = [&](int node) { return platform.node_name(cluster.first_node(id) + node); };
    int plain = 0;
    while (plain < nodes.count && name(plain) == nodes.name + '-' + std::to_string(plain)) ++plain;
    if (plain == nodes.count) continue;
    for (int node = 0; node < nodes.count; ++node) description["classes"][id]["node_names"].push_back(name(node));
  }
  return description;
}

void write_results(const RunSpec& spec, const Inputs& inputs, const Outcome& outcome,
                   const std::filesystem::path& folder) {
  const Cluster& cluster = inputs.platform.cluster();
  auto summarized = std::async(std::launch::async, [&] { return summarize(inputs.workload, cluster, outcome); });
  if (spec.settings.get(kWriteJobs)) {
    write_jobs(inputs.workload, cluster, outcome, folder / "jobs.csv");
    write_dropped(inputs.workload, outcome, folder / "dropped.csv");
    for (const auto& [name, contents] : outcome.files) write_file(folder / name, contents);
  }
  if (spec.settings.get(kWriteSwf)) write_swf_schedule(inputs.workload, cluster, outcome, folder / "schedule.swf");
  Json summary = summarized.get();
  summary["policy"] = spec.policy;
  write_file(folder / "summary.json", to_text(summary));
  write_file(folder / "cluster.json", to_text(describe_platform(inputs.platform)));
}

}  // namespace

Inputs load_inputs(const RunSpec& spec) {
  Workload workload = read_workload(spec.workload, spec.settings);
  Platform platform = spec.platform ? Platform::load(*spec.platform, spec.settings)
                                    : Platform::identical(workload.processors, spec.settings);
  if (const auto speed = spec.settings.find(kReferenceSpeed)) platform.cluster().set_reference_speed(*speed);
  transform_workload(workload, platform.cluster(), spec.settings, spec.seed);
  return {std::move(workload), std::move(platform)};
}

std::vector<std::string> run(const RunSpec& spec, const std::filesystem::path& out,
                             const Scheduler::Progress& progress) {
  const auto started = std::chrono::steady_clock::now();
  validate(spec);
  Json manifest = describe_run(spec);
  Inputs inputs = load_inputs(spec);
  Scheduler scheduler(spec, inputs.workload, inputs.platform);
  assemble(scheduler);

  ResultFolder folder(out);
  const Outcome outcome = scheduler.run(progress);
  write_results(spec, inputs, outcome, folder.path());
  manifest["result_files"] = folder.contents();
  manifest["wall_seconds"] = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  write_file(folder.path() / kManifestName, to_text(manifest));
  folder.commit();
  return collect_notices(inputs.workload, outcome);
}

}  // namespace egret
