#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <unordered_map>
#include <utility>

#include "models/core/error.hpp"
#include "models/core/slices.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

const Parameter<bool> kKeepShapes(
    {.name = "workload.shapes",
     .help = "Hold jobs to their node counts, GPUs, features and exclusive use. If false, each is a count of cores.",
     .fallback = true,
     .used_by = "on a log that gives those, such as sacct's"});

/// Applies `change` to each job's shape, and returns the number of jobs for which it was true.
std::size_t change_shapes(Workload& workload, const std::function<bool(JobShape&)>& change) {
  std::unordered_map<const JobShape*, std::pair<const JobShape*, bool>> changed;
  std::size_t jobs = 0;
  for (Job& job : workload.jobs) {
    if (job.request.shape == nullptr) continue;
    auto& [shape, counts] = changed[job.request.shape];
    if (shape == nullptr) {
      JobShape copy = *job.request.shape;
      counts = change(copy);
      shape = workload.shapes.add(copy);
    }
    job.request.shape = shape;
    jobs += counts ? 1 : 0;
  }
  return jobs;
}

bool drop_nodes(JobShape& shape) {
  const bool was_exclusive = std::exchange(shape.exclusive, false);
  shape.owns_nodes = false;
  shape.slices.clear();
  std::erase_if(shape.counted, std::mem_fn(&Counted::is_on_nodes));
  return std::exchange(shape.nodes, 0) > 0 || was_exclusive;
}

bool drop_gpus(JobShape& shape) {
  shape.gpu_type.clear();
  for (Slices& own : shape.slices) own.gpus = 0;
  return std::exchange(shape.gpus, 0) > 0;
}

bool drop_features(JobShape& shape) { return !std::exchange(shape.features, {}).empty(); }

std::string jobs_text(std::size_t jobs) { return fmt::format("{} {}", jobs, jobs == 1 ? "job" : "jobs"); }

void drop_what_the_cluster_lacks(Workload& workload, const Cluster& cluster) {
  const auto drop = [&](bool (*part)(JobShape&), std::string_view what, std::string_view why) {
    if (const std::size_t jobs = change_shapes(workload, part); jobs > 0) {
      workload.notices.push_back(fmt::format("the {} of {} do not hold, since {}", what, jobs_text(jobs), why));
    }
  };
  const auto& classes = cluster.classes();
  const bool has_gpus = std::ranges::any_of(classes, [](const NodeClass& nodes) { return nodes.accelerators > 0; });
  if (!has_gpus && cluster.core_count() == cluster.node_count()) {
    drop(drop_nodes, "node counts", "the platform is bare processors; describe its nodes with --platform");
  }
  if (!has_gpus) drop(drop_gpus, "GPUs", "the platform has none; give a node class of --platform accelerators");
  if (std::ranges::all_of(classes, [](const NodeClass& nodes) { return nodes.features.empty(); })) {
    drop(drop_features, "required features", "the platform has none; give the node classes of --platform features");
  }
  if (std::ranges::any_of(classes, [](const NodeClass& nodes) { return nodes.memory.has_value(); })) return;
  if (const auto jobs =
          std::ranges::count_if(workload.jobs, [](const Job& job) { return job.request.memory_per_core > 0; })) {
    workload.notices.push_back(fmt::format(
        "the memory requests of {} do not hold, since the platform does not limit memory", jobs_text(jobs)));
  }
}

void drop_unknown_resources(Workload& workload, const Cluster& cluster) {
  std::set<std::string> unknown;
  const std::size_t jobs = change_shapes(workload, [&](JobShape& shape) {
    return std::erase_if(shape.counted, [&](const Counted& asked) {
             const auto has_it = [&](const NodeClass& nodes) { return nodes.has(asked.name); };
             if (!asked.is_on_nodes() || std::ranges::any_of(cluster.classes(), has_it)) return false;
             unknown.insert(asked.name);
             return true;
           }) > 0;
  });
  if (jobs > 0) {
    workload.notices.push_back(
        printable(fmt::format("what {} ask of these does not hold, since no node of the platform counts them: {}",
                              jobs_text(jobs), fmt::join(unknown, ", "))));
  }
}

void settle_slices(Workload& workload, const Cluster& cluster) {
  std::map<std::tuple<int, Bytes, const JobShape*>, const JobShape*> settled;
  for (Job& logged : workload.jobs) {
    JobRequest& job = logged.request;
    if (job.shape == nullptr || job.shape->nodes < 2) continue;
    const auto [known, is_new] = settled.try_emplace({job.cores, job.memory_per_core, job.shape});
    if (is_new) {
      if (JobShape shape = *job.shape; !shape.slices.empty()) {
        shape.slices = arrange_slices(shape.slices, job, cluster).value_or(std::vector<Slices>());
        job.shape = workload.shapes.add(shape);
      }
      spread_unevenly(job, cluster, workload.shapes);
      known->second = job.shape;
    }
    job.shape = known->second;
  }
}

}  // namespace

void fit_shapes(Workload& workload, const Cluster& cluster, const Settings& settings) {
  const auto has_shape = [](const Job& job) { return job.request.shape != nullptr; };
  if (workload.shapes.empty() || std::ranges::none_of(workload.jobs, has_shape)) return;
  if (settings.get(kKeepShapes)) {
    drop_unknown_resources(workload, cluster);
    drop_what_the_cluster_lacks(workload, cluster);
    settle_slices(workload, cluster);
  } else {
    for (const auto drop : {drop_nodes, drop_gpus, drop_features}) change_shapes(workload, drop);
  }
}

void scale_shape(JobRequest& job, double factor, ShapeTable& shapes) {
  if (!job.binds_nodes()) return;
  JobShape shape = *job.shape;
  shape.slices.clear();
  const auto scaled = [](int count, double by) {
    return count == 0 ? 0 : static_cast<int>(std::clamp(std::round(count * by), 1.0, 1e9));
  };
  shape.nodes = std::min(scaled(shape.nodes, factor), job.cores);
  shape.gpus = scaled(shape.gpus, shape.nodes > 0 ? static_cast<double>(shape.nodes) / job.shape->nodes : factor);
  job.shape = shapes.add(shape);
}

}  // namespace egret
