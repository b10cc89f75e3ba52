#include "models/site/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/core/error.hpp"
#include "models/core/json.hpp"

namespace egret {
namespace {

constexpr int kRulesFormatVersion = 1;
constexpr double kLatestReservation = 1e12;

/// A null lifts a limit.
void read_rule_count(const JsonField& rule, std::string_view key, std::optional<int>& limit) {
  const auto field = rule.find(key);
  if (field) limit = field->is_null() ? std::nullopt : std::optional<int>(field->integer(0, 1'000'000'000));
}

std::vector<ClassId> read_class_names(const JsonField& list, const Cluster& cluster) {
  std::vector<std::string> names;
  for (const NodeClass& nodes : cluster.classes()) names.push_back(nodes.name);
  std::vector<ClassId> classes;
  for (const JsonField& name : list.items()) classes.push_back(static_cast<ClassId>(name.choice(names)));
  if (classes.empty()) list.fail("name at least one node class, or leave the key out to allow all");
  std::ranges::sort(classes);
  return classes;
}

void read_rule_classes(const JsonField& list, const Cluster& cluster, JobLimits& limits) {
  limits.class_list = list.is_null() ? std::vector<ClassId>() : read_class_names(list, cluster);
  limits.classes = list.is_null() ? kAnyClass : 0;
  for (const ClassId id : limits.class_list) limits.classes |= class_bit(id);
  if (cluster.class_count() <= std::numeric_limits<ClassSet>::digits) limits.class_list.clear();
}

/// SWF numbers its queues and users.
std::string read_name(const JsonField& name) {
  return name.is_number() ? std::to_string(name.integer(0, 1'000'000'000)) : name.text();
}

JobLimits read_job_limits(const JsonField& rule, const Cluster& cluster, JobLimits limits) {
  read_rule_count(rule, "max_cores", limits.max_cores);
  read_rule_count(rule, "max_nodes", limits.max_nodes);
  read_rule_count(rule, "max_gpus", limits.max_gpus);
  if (const auto time = rule.find("max_time")) {
    limits.max_time = time->is_null() ? std::nullopt : std::optional(time->positive_number());
  }
  if (const auto classes = rule.find("classes")) read_rule_classes(*classes, cluster, limits);
  return limits;
}

UserRule read_user_rule(const JsonField& field, const Cluster& cluster, UserRule rule) {
  field.allow_keys({"max_cores", "max_nodes", "max_gpus", "max_time", "classes", "max_active_jobs", "max_active_cores",
                    "max_active_gpus"});
  rule.limits = read_job_limits(field, cluster, rule.limits);
  read_rule_count(field, "max_active_jobs", rule.max_active_jobs);
  read_rule_count(field, "max_active_cores", rule.max_active_cores);
  read_rule_count(field, "max_active_gpus", rule.max_active_gpus);
  return rule;
}

Site::RulesByName read_named_rules(const std::optional<JsonField>& section, const Cluster& cluster,
                                   const UserRule& usual) {
  Site::RulesByName rules;
  if (!section) return rules;
  for (const auto& [name, field] : section->members()) rules[name] = read_user_rule(field, cluster, usual);
  return rules;
}

std::vector<QueueRule> read_queues(const JsonField& list, const Cluster& cluster) {
  std::vector<QueueRule> queues;
  for (const JsonField& field : list.items()) {
    field.allow_keys({"name", "max_cores", "max_nodes", "max_gpus", "max_time", "classes"});
    QueueRule queue{read_name(field.at("name")), read_job_limits(field, cluster, {})};
    if (std::ranges::count(queues, queue.name, &QueueRule::name) > 0) {
      field.fail(fmt::format("a second queue is named {}; rename one", quote(queue.name)));
    }
    queues.push_back(std::move(queue));
  }
  return queues;
}

/// Its `nodes` and `classes` together; with neither, the whole machine.
std::vector<std::pair<NodeId, NodeId>> read_reserved_nodes(const JsonField& field, const Cluster& cluster,
                                                           const std::vector<std::string>& node_names) {
  const auto nodes = field.find("nodes");
  const auto classes = field.find("classes");
  if (!nodes && !classes) return {{0, cluster.node_count()}};
  std::vector<std::pair<NodeId, NodeId>> ranges;
  for (const ClassId id : classes ? read_class_names(*classes, cluster) : std::vector<ClassId>()) {
    ranges.emplace_back(cluster.first_node(id), cluster.first_node(id + 1));
  }
  for (const JsonField& name : nodes ? nodes->items() : std::vector<JsonField>()) {
    const auto node =
        static_cast<NodeId>(name.is_text() ? name.choice(node_names) : name.integer(0, cluster.node_count() - 1));
    if (ranges.empty() || ranges.back().second != node) ranges.emplace_back(node, node);
    ++ranges.back().second;
  }
  if (ranges.empty()) nodes->fail("name at least one node, or leave the key out for the whole machine");
  return ranges;
}

AdvanceReservation read_reservation(const JsonField& field, const Cluster& cluster,
                                    const std::vector<std::string>& node_names) {
  field.allow_keys({"name", "from", "until", "nodes", "classes", "users", "accounts"});
  AdvanceReservation reservation{.name = field.find("name") ? read_name(field.at("name")) : "maintenance",
                                 .from = field.at("from").number(0, kLatestReservation),
                                 .until = field.at("until").number(0, kLatestReservation),
                                 .nodes = read_reserved_nodes(field, cluster, node_names)};
  if (reservation.until <= reservation.from) {
    field.at("until").fail("must be later than \"from\": it is a time, not a duration");
  }
  for (const auto& [key, names] : {std::pair{"users", &reservation.users}, {"accounts", &reservation.accounts}}) {
    if (const auto list = field.find(key)) std::ranges::transform(list->items(), std::back_inserter(*names), read_name);
  }
  return reservation;
}

}  // namespace

Site read_rules(const std::string& file, const Cluster& cluster, const std::function<std::string(NodeId)>& node_name) {
  const JsonDocument document = JsonDocument::load(file);
  const JsonField root = document.root();
  root.format_version(kRulesFormatVersion);
  root.allow_keys(
      {"format_version", "description", "queues", "every_user", "users", "accounts", "qos", "reservations"});
  Site site;
  if (const auto queues = root.find("queues")) site.queues = read_queues(*queues, cluster);
  if (const auto every_user = root.find("every_user")) site.every_user = read_user_rule(*every_user, cluster, {});
  site.users = read_named_rules(root.find("users"), cluster, site.every_user);
  site.accounts = read_named_rules(root.find("accounts"), cluster, {});
  site.qos = read_named_rules(root.find("qos"), cluster, {});
  if (const auto reservations = root.find("reservations")) {
    std::vector<std::string> names(cluster.node_count());
    for (NodeId node = 0; node < cluster.node_count(); ++node) {
      names[node] = node_name ? node_name(node) : cluster.node_name(node);
    }
    for (const JsonField& field : reservations->items())
      site.reservations.push_back(read_reservation(field, cluster, names));
  }
  return site;
}

}  // namespace egret
