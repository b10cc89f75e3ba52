#include "models/site/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/core/demand.hpp"

namespace egret {
namespace {

std::optional<std::string> beyond(const CountedLimits& limits, const JobRequest& job) {
  for (const auto& [name, most] : limits) {
    if (job.shape_or_plain().amount_of(name) > most) return fmt::format("asks for more than {} of {}", most, name);
  }
  return std::nullopt;
}

}  // namespace

bool JobLimits::allows(ClassId node_class) const {
  return contains(classes, node_class) && (class_list.empty() || std::ranges::binary_search(class_list, node_class));
}

void JobLimits::allow_only(std::vector<ClassId> allowed, int class_count) {
  std::ranges::sort(allowed);
  classes = 0;
  for (const ClassId id : allowed) classes |= class_bit(id);
  class_list = class_count > std::numeric_limits<ClassSet>::digits ? std::move(allowed) : std::vector<ClassId>();
}

void JobLimits::confine(JobRequest& job, ShapeTable& shapes) const {
  job.allowed_classes &= classes;
  if (class_list.empty()) return;
  JobShape shape = job.shape_or_plain();
  if (shape.classes.empty()) shape.classes = class_list;
  std::erase_if(shape.classes, [&](ClassId id) { return !std::ranges::binary_search(class_list, id); });
  if (shape.classes.empty()) job.allowed_classes = 0;
  job.shape = shapes.add(shape);
}

std::optional<std::string> JobLimits::objection(const JobRequest& job, const Cluster& cluster) const {
  if (max_cores && job.cores > *max_cores) return fmt::format("asks for more than {} cores", *max_cores);
  if (max_gpus && job.gpus() > *max_gpus) return fmt::format("asks for more than {} GPUs", *max_gpus);
  if (max_time && job.limit > *max_time) return fmt::format("asks for more than {} s", *max_time);
  if (max_memory && job.cores * job.memory_per_core > *max_memory) {
    return fmt::format("asks for more than {} bytes of memory", *max_memory);
  }
  if (min_nodes && job.shape != nullptr && job.shape->nodes > 0 && job.shape->nodes < *min_nodes) {
    return fmt::format("asks for fewer than {} nodes", *min_nodes);
  }
  if (auto reason = beyond(max_counted, job)) return reason;
  JobRequest confined = job;
  ShapeTable shapes;
  confine(confined, shapes);
  if (!cluster.can_ever_run(confined)) return "does not fit in the allowed node classes";
  if (max_nodes && fewest_nodes(confined, cluster) > *max_nodes) {
    return fmt::format("needs more than {} nodes", *max_nodes);
  }
  return std::nullopt;
}

std::optional<std::string> UserRule::objection(const JobRequest& job, const Cluster& cluster) const {
  if (auto reason = limits.objection(job, cluster)) return reason;
  if (max_active_jobs == 0 || max_submitted_jobs == 0) return "may have no active job";
  if (max_active_cores && job.cores > *max_active_cores) {
    return fmt::format("asks for more than {} active cores", *max_active_cores);
  }
  if (max_active_gpus && job.gpus() > *max_active_gpus) {
    return fmt::format("asks for more than {} active GPUs", *max_active_gpus);
  }
  if (max_active_nodes && fewest_nodes(job, cluster) > *max_active_nodes) {
    return fmt::format("needs more than {} active nodes", *max_active_nodes);
  }
  if (max_active_memory && job.cores * job.memory_per_core > *max_active_memory) {
    return fmt::format("asks for more than {} bytes of active memory", *max_active_memory);
  }
  return beyond(max_active_counted, job);
}

}  // namespace egret
