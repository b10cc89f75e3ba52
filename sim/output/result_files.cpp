#include "sim/output/result_files.hpp"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "models/core/file.hpp"
#include "sim/output/csv.hpp"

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

/// Empty if the job may use every class.
std::vector<ClassId> allowed_classes(const JobRequest& job, const Cluster& cluster) {
  std::vector<ClassId> classes = job.shape != nullptr ? job.shape->classes : std::vector<ClassId>();
  if (!classes.empty() || job.allowed_classes == kAnyClass) return classes;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    if (contains(job.allowed_classes, id)) classes.push_back(id);
  }
  return classes;
}

/// SWF has only numbers. A table keeps its names if all are numbers; otherwise its entries are numbered from 1.
class SwfNumbering {
 public:
  explicit SwfNumbering(const NameTable& names) : names_(names) {
    for (NameId id = 0; id < names.size() && keeps_names_; ++id) {
      keeps_names_ = !names[id].empty() && names[id].find_first_not_of("0123456789") == std::string_view::npos;
    }
  }

  std::string operator()(std::optional<NameId> id) const {
    if (!id) return "-1";
    return keeps_names_ ? std::string(names_[*id]) : std::to_string(*id + 1);
  }

 private:
  const NameTable& names_;
  bool keeps_names_ = true;
};

std::string swf_kilobytes(double bytes) { return bytes > 0 ? csv_number(bytes / 1024) : "-1"; }

int swf_status(const JobRecord& record) {
  constexpr int kCancelled = 5;
  if (!record.ran()) return kCancelled;
  return record.state == JobState::kCompleted ? 1 : 0;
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
  write_file(file, row.take());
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
    for (const NodeResource& own : nodes.resources) classes.back()["resources"][own.name] = own.count;
    if (nodes.jobs_per_core > 1) classes.back()["jobs_per_core"] = nodes.jobs_per_core;
    if (cluster.fabric_count() > 1) classes.back()["fabric"] = nodes.fabric;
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

void write_shapes(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                  const std::filesystem::path& file) {
  std::optional<OutputFile> output;
  std::map<std::pair<const JobShape*, ClassSet>, std::string> cells_of;
  for (const Job& submitted : workload.jobs) {
    const JobRequest& job = outcome.as_run(submitted.request);
    if ((job.shape == nullptr && job.allowed_classes == kAnyClass) || !outcome.records[job.id].ran()) continue;
    if (!output) output.emplace(file).write("job_id,nodes,gpus,gpu_type,exclusive,features,qos,classes,reservations\n");
    std::string& cells = cells_of[{job.shape, job.allowed_classes}];
    if (cells.empty()) {
      const JobShape& shape = job.shape_or_plain();
      cells =
          fmt::format(",{},{},{},{:d},{},{},{},{}\n", shape.nodes, shape.gpus, csv_text(shape.gpu_type),
                      shape.exclusive, csv_text(fmt::to_string(fmt::join(shape.features, "&"))), csv_text(shape.qos),
                      fmt::join(allowed_classes(job, cluster), " "), fmt::join(shape.reservations, " "));
    }
    output->write(csv_text(workload.job_names[job.id]) + cells);
  }
  if (output) output->close();
}

void write_swf_schedule(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                        const std::filesystem::path& file) {
  OutputFile output(file);
  output.write(fmt::format(
      "; Version: 2.2\n; Computer: simulated by Egret\n; MaxJobs: {0}\n; MaxRecords: {0}\n; Preemption: No\n"
      "; MaxNodes: {1}\n; MaxProcs: {2}\n; Note: a job's partition is its slowest node class, counted from 1\n",
      workload.jobs.size(), cluster.node_count(), cluster.core_count()));

  // Jobs that waited for others were submitted later than the log said.
  std::vector<JobId> order(workload.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](JobId id) { return workload.jobs[id].request.submit; });

  const SwfNumbering job_number(workload.job_names);
  const SwfNumbering user(workload.users);
  const SwfNumbering executable(workload.executables);
  const SwfNumbering queue(workload.queues);
  for (const JobId id : order) {
    const JobRequest& job = outcome.as_run(workload.jobs[id].request);
    const JobRecord& record = outcome.records[id];
    const auto if_ran = [&](double value) { return record.ran() ? csv_number(value) : "-1"; };
    const Seconds limit = record.ran() ? cluster.duration(job.limit, record.slowest_class) : job.limit;
    output.write(fmt::format(
        "{} {} {} {} {} -1 {} {} {} {} {} {} -1 {} {} {} -1 -1\n", job_number(id),
        csv_number(workload.origin + job.submit), if_ran(record.start - job.submit), if_ran(record.run_time),
        if_ran(count_cores(outcome.cores(record))), swf_kilobytes(workload.jobs[id].used_memory_per_core), job.cores,
        csv_number(limit), swf_kilobytes(static_cast<double>(job.memory_per_core)), swf_status(record), user(job.user),
        executable(job.executable), queue(job.queue), if_ran(record.slowest_class + 1)));
  }
  output.close();
}

}  // namespace egret
