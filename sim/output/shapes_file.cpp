#include "sim/output/shapes_file.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

#include "models/core/file.hpp"
#include "sim/output/csv.hpp"
#include "sim/workload/cells.hpp"

namespace egret {
namespace {

/// Empty if the job may use every class.
std::vector<ClassId> allowed_classes(const JobRequest& job, const Cluster& cluster) {
  std::vector<ClassId> classes = job.shape != nullptr ? job.shape->classes : std::vector<ClassId>();
  if (!classes.empty() || job.allowed_classes == kAnyClass) return classes;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    if (contains(job.allowed_classes, id)) classes.push_back(id);
  }
  return classes;
}

}  // namespace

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

}  // namespace egret
