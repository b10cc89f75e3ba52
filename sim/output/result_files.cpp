#include "sim/output/result_files.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "sim/output/row_writer.hpp"

namespace egret {
namespace {

Json describe_power(const NodeClass& nodes) {
  Json power{{"idle_watts", nodes.idle_watts}, {"busy_watts", nodes.busy_watts}};
  if (nodes.sleep_watts) power["sleep_watts"] = *nodes.sleep_watts;
  if (nodes.wake_time > 0) power["wake_time"] = nodes.wake_time;
  if (nodes.accelerator_watts > 0) power["accelerator_watts"] = nodes.accelerator_watts;
  for (const auto& [speed, idle, busy] : nodes.slower_states)
    power["slower_states"].push_back({{"speed", speed}, {"idle_watts", idle}, {"busy_watts", busy}});
  return power;
}

}  // namespace

void write_dropped(const Workload& workload, const Outcome& outcome, const std::filesystem::path& file) {
  std::vector<std::pair<const DroppedJob*, std::string_view>> dropped;
  dropped.reserve(workload.skipped.size() + outcome.rejected.size());
  for (const DroppedJob& job : workload.skipped) dropped.emplace_back(&job, "skipped");
  for (const DroppedJob& job : outcome.rejected) dropped.emplace_back(&job, "rejected");
  std::ranges::stable_sort(dropped, {}, [](const auto& entry) { return entry.first->line; });

  RowWriter row;
  row.cell("job_id,line,outcome,reason", '\n');
  for (const auto& [job, fate] : dropped) {
    row.job_name(job->job_name);
    row.integer(job->line);
    row.cell(fate);
    row.cell(csv_text(job->reason), '\n');
  }
  OutputFile output(file);
  row.move_to(output);
  output.close();
}

Json describe_cluster(const Cluster& cluster) {
  Json classes = Json::array();
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    classes.push_back({{"name", nodes.name},
                       {"count", nodes.count},
                       {"cores", nodes.cores},
                       {"speed", nodes.speed},
                       {"memory", nodes.memory ? Json(*nodes.memory) : Json()},
                       {"accelerators", nodes.accelerators},
                       {"accelerator_type", nodes.accelerator_type},
                       {"features", nodes.features},
                       {"weight", nodes.weight},
                       {"price", nodes.price},
                       {"first_node", cluster.first_node(id)},
                       {"first_core", cluster.class_cores(id).begin}});
    if (nodes.busy_watts > 0) classes.back().update(describe_power(nodes));
  }
  Json description{{"format_version", 1},
                   {"nodes", cluster.node_count()},
                   {"cores", cluster.core_count()},
                   {"reference_speed", cluster.reference_speed()},
                   {"classes", classes}};
  if (cluster.spreads_jobs()) description["spread_jobs"] = true;
  if (!cluster.scales_times()) description["scale_times"] = false;
  return description;
}

}  // namespace egret
