#include "sim/slurm/limit_fields.hpp"

#include "models/core/error.hpp"

namespace egret::slurm {
namespace {

struct ResourceLimits {
  std::optional<int>& cores;
  std::optional<int>& nodes;
  std::optional<int>& gpus;
  std::optional<Bytes>& memory;
};

/// Such as "cpu=48,mem=1T,gres/gpu=4".
void read_tres(const Field& list, const ResourceLimits& limits, Remarks& remarks) {
  for (const std::string& entry : list.list()) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos) list.fail("write it like cpu=48,gres/gpu=4");
    const Field resource{list.name + ' ' + entry.substr(0, equals), entry.substr(equals + 1), list.where};
    const auto is = [&](std::string_view name) { return is_among(entry.substr(0, equals), name); };
    if (is("cpu")) {
      limits.cores = resource.limit();
    } else if (is("node")) {
      limits.nodes = resource.limit();
    } else if (is("gres/gpu")) {
      limits.gpus = resource.limit();
    } else if (is("mem")) {
      limits.memory = resource.memory();
    } else if (!resource.is_unset()) {
      remarks.add_unmodelled(resource.name);
    }
  }
}

/// Null also for an empty cell.
const Field* find_limit(const Record& record, std::string_view before, std::string_view what, std::string_view after) {
  const Field* const field = record.find(fmt::format("{}{}{}", before, what, after));
  return field != nullptr && !field->value.empty() ? field : nullptr;
}

void read_resources(const Record& record, std::string_view before, std::string_view after, const ResourceLimits& limits,
                    Remarks& remarks) {
  if (const Field* field = find_limit(record, before, "cpus", after)) limits.cores = field->limit();
  if (const Field* field = find_limit(record, before, "nodes", after)) limits.nodes = field->limit();
  if (const Field* field = find_limit(record, before, "memory", after)) limits.memory = field->memory();
  if (const Field* field = find_limit(record, before, "tres", after)) read_tres(*field, limits, remarks);
}

}  // namespace

void read_job_limits(const Record& record, JobLimits& limits, Remarks& remarks) {
  for (const std::string_view after : {"", "perjob"}) {
    read_resources(record, "max", after, {limits.max_cores, limits.max_nodes, limits.max_gpus, limits.max_memory},
                   remarks);
  }
  for (const std::string_view after : {"", "durationperjob"}) {
    if (const Field* field = find_limit(record, "max", "wall", after)) limits.max_time = field->duration();
  }
}

void read_active_limits(const Record& record, std::string_view before, std::string_view after, UserRule& rule,
                        Remarks& remarks) {
  if (const Field* field = find_limit(record, before, "jobs", after)) rule.max_active_jobs = field->limit();
  read_resources(record, before, after,
                 {rule.max_active_cores, rule.max_active_nodes, rule.max_active_gpus, rule.max_active_memory}, remarks);
}

}  // namespace egret::slurm
