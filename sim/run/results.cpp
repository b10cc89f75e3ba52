#include "sim/run/results.hpp"

#include <future>
#include <nlohmann/json.hpp>

#include "models/core/file.hpp"
#include "sim/output/metrics.hpp"
#include "sim/output/result_files.hpp"
#include "sim/output/shapes_file.hpp"
#include "sim/output/swf_schedule.hpp"

namespace egret {
namespace {

const Parameter<bool> kWriteJobs({.name = "output.jobs",
                                  .help = "Write jobs.csv and the other per-job files.",
                                  .fallback = true});

const Parameter<bool> kWriteSwf({.name = "output.swf",
                                 .help = "Also write the schedule as an SWF log, schedule.swf.",
                                 .fallback = false});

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

}  // namespace

void write_results(const RunSpec& spec, const Inputs& inputs, const Outcome& outcome,
                   const std::filesystem::path& folder) {
  const Cluster& cluster = inputs.platform.cluster();
  auto summarized = std::async(std::launch::async, [&] { return summarize(inputs.workload, cluster, outcome); });
  if (spec.settings.get(kWriteJobs)) {
    write_jobs(inputs.workload, cluster, outcome, folder / "jobs.csv");
    write_dropped(inputs.workload, outcome, folder / "dropped.csv");
    if (!outcome.lost_attempts.empty()) write_attempts(inputs.workload, cluster, outcome, folder / "attempts.csv");
    write_shapes(inputs.workload, cluster, outcome, folder / kShapesName);
    for (const auto& [name, contents] : outcome.files) write_file(folder / name, contents);
  }
  if (spec.settings.get(kWriteSwf)) write_swf_schedule(inputs.workload, cluster, outcome, folder / "schedule.swf");
  Json summary = summarized.get();
  summary["policy"] = spec.policy;
  write_file(folder / "summary.json", to_text(summary));
  write_file(folder / "cluster.json", to_text(describe_platform(inputs.platform)));
}

}  // namespace egret
