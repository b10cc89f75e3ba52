#include "sim/engine/administration/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/core/error.hpp"
#include "models/core/json.hpp"

namespace egret {
namespace {

constexpr int kRulesFormatVersion = 1;

/// The fewest nodes of the job's allowed classes that could hold it.
int fewest_nodes(const JobRequest& job, const Cluster& cluster) {
  std::vector<std::pair<int, int>> sizes;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const int capacity = cluster.capacity(job, id);
    if (capacity > 0) sizes.emplace_back(cluster.classes()[id].usable_cores(job.memory_per_core), capacity);
  }
  std::ranges::sort(sizes, std::greater());
  int nodes = 0;
  int missing = job.cores;
  for (const auto& [per_node, capacity] : sizes) {
    const int cores = std::min(missing, capacity);
    nodes += (cores + per_node - 1) / per_node;
    missing -= cores;
  }
  return nodes;
}

/// A null lifts a limit.
void read_rule_count(const JsonField& rule, std::string_view key, std::optional<int>& limit) {
  const auto field = rule.find(key);
  if (field) limit = field->is_null() ? std::nullopt : std::optional<int>(field->integer(0, 1'000'000'000));
}

ClassSet read_rule_classes(const JsonField& list, const Cluster& cluster) {
  if (list.is_null()) return kAnyClass;
  std::vector<std::string> names;
  for (const NodeClass& nodes : cluster.classes()) names.push_back(nodes.name);
  ClassSet classes = 0;
  for (const JsonField& name : list.items()) classes |= ClassSet{1} << name.choice(names);
  if (classes == 0) list.fail("name at least one node class, or leave the key out to allow all");
  return classes;
}

JobLimits read_job_limits(const JsonField& rule, const Cluster& cluster, JobLimits limits) {
  read_rule_count(rule, "max_cores", limits.max_cores);
  read_rule_count(rule, "max_nodes", limits.max_nodes);
  if (const auto time = rule.find("max_time")) {
    limits.max_time = time->is_null() ? std::nullopt : std::optional(time->positive_number());
  }
  if (const auto classes = rule.find("classes")) limits.classes = read_rule_classes(*classes, cluster);
  return limits;
}

UserRule read_user_rule(const JsonField& field, const Cluster& cluster, UserRule rule) {
  field.allow_keys({"max_cores", "max_nodes", "max_time", "classes", "max_active_jobs", "max_active_cores"});
  rule.limits = read_job_limits(field, cluster, rule.limits);
  read_rule_count(field, "max_active_jobs", rule.max_active_jobs);
  read_rule_count(field, "max_active_cores", rule.max_active_cores);
  return rule;
}

QueueRule read_queue_rule(const JsonField& field, const Cluster& cluster) {
  field.allow_keys({"name", "max_cores", "max_nodes", "max_time", "classes"});
  // SWF numbers its queues.
  const JsonField name = field.at("name");
  return {name.is_number() ? std::to_string(name.integer(0, 1'000'000'000)) : name.text(),
          read_job_limits(field, cluster, {})};
}

}  // namespace

std::optional<std::string> JobLimits::objection(const JobRequest& job, const Cluster& cluster) const {
  if (max_cores && job.cores > *max_cores) return fmt::format("asks for more than {} cores", *max_cores);
  if (max_time && job.limit > *max_time) return fmt::format("asks for more than {} s", *max_time);
  JobRequest confined = job;
  confined.allowed_classes &= classes;
  if (!cluster.can_ever_run(confined)) return "does not fit in the allowed node classes";
  if (max_nodes && fewest_nodes(confined, cluster) > *max_nodes) {
    return fmt::format("needs more than {} nodes", *max_nodes);
  }
  return std::nullopt;
}

Rules read_rules(const std::string& file, const Cluster& cluster) {
  const JsonDocument document = JsonDocument::load(file);
  const JsonField root = document.root();
  root.format_version(kRulesFormatVersion);
  root.allow_keys({"format_version", "description", "queues", "every_user", "users"});
  Rules rules;
  if (const auto queues = root.find("queues")) {
    for (const JsonField& field : queues->items()) {
      QueueRule queue = read_queue_rule(field, cluster);
      if (std::ranges::find(rules.queues, queue.name, &QueueRule::name) != rules.queues.end()) {
        field.fail(fmt::format("a second queue is named {}; rename one", quote(queue.name)));
      }
      rules.queues.push_back(std::move(queue));
    }
  }
  if (const auto every_user = root.find("every_user")) rules.every_user = read_user_rule(*every_user, cluster, {});
  if (const auto users = root.find("users")) {
    for (const auto& [name, field] : users->members())
      rules.users[name] = read_user_rule(field, cluster, rules.every_user);
  }
  return rules;
}

}  // namespace egret
