#include "models/site/rules.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <set>

#include "models/core/error.hpp"
#include "models/site/rule_fields.hpp"

namespace egret {
namespace rule_fields {
namespace {

constexpr int kRulesFormatVersion = 1;
constexpr double kLatestReservation = 1e12;
const Keys kNodeUse{"exclusive", "reserve_memory", "default_memory_per_core", "default_memory_per_node"};

void read_node_use(const JsonField& object, NodeUse& use) {
  read(object, "exclusive", use.exclusive);
  read(object, "reserve_memory", use.reserves_memory);
  for (const auto& [key, memory] : {std::pair{"default_memory_per_core", &use.default_memory_per_core},
                                    {"default_memory_per_node", &use.default_memory_per_node}}) {
    read(object, key, *memory);
    if (*memory > NodeUse::kMostDefaultMemory) object.at(key).fail("this is more than any node has; give bytes");
  }
}

void read_queue(const JsonField& object, const RuledMachine& machine, QueueRule& queue) {
  allow(object, {{"name", "default", "state", "allow_qos", "deny_qos", "allow_accounts", "deny_accounts", "qos",
                  "priority_tier", "priority_job_factor", "preempt_mode", "grace_time", "billing_weights"},
                 kJobLimits,
                 kNodeUse});
  read_job_limits(object, machine, queue.limits);
  read_node_use(object, queue.node_use);
  read(object, "default", queue.is_default);
  const Keys states{"UP", "DOWN", "DRAIN", "INACTIVE"};
  if (const auto state = object.find("state")) queue.state = states[state->choice(states)];
  read(object, "allow_qos", queue.allow_qos);
  read(object, "deny_qos", queue.deny_qos);
  read(object, "allow_accounts", queue.allow_accounts);
  read(object, "deny_accounts", queue.deny_accounts);
  read(object, "qos", queue.qos);
  read(object, "priority_tier", queue.priority_tier);
  read(object, "priority_job_factor", queue.priority_job_factor);
  read(object, "preempt_mode", queue.preempt_mode);
  read(object, "grace_time", queue.grace_time);
  read(object, "billing_weights", queue.billing_weights);
}

void read_queues(const JsonField& list, const RuledMachine& machine, std::vector<QueueRule>& queues) {
  std::set<std::string> names;
  for (const JsonField& object : list.items()) {
    const std::string own = name(object.at("name"));
    if (!names.insert(own).second) object.fail(fmt::format("a second queue is named {}; rename one", quote(own)));
    auto queue = std::ranges::find(queues, own, &QueueRule::name);
    if (queue == queues.end()) queue = queues.insert(queue, {own, {}});
    read_queue(object, machine, *queue);
  }
  if (std::ranges::count(queues, true, &QueueRule::is_default) > 1) {
    list.fail(R"(more than one queue is the default; give the others "default": false)");
  }
}

/// Its `nodes` and `classes` together; with neither, the whole machine.
std::vector<std::pair<NodeId, NodeId>> read_reserved_nodes(const JsonField& object, const RuledMachine& machine,
                                                           const std::vector<std::string>& node_names) {
  const Cluster& cluster = machine.cluster;
  const auto nodes = object.find("nodes");
  const auto class_names = object.find("classes");
  if (!nodes && !class_names) return {{0, cluster.node_count()}};
  if (!class_names && nodes->items().empty())
    nodes->fail("name at least one node, or leave the key out for the whole machine");
  std::vector<std::pair<NodeId, NodeId>> ranges;
  for (const ClassId id : class_names ? classes(*class_names, machine) : std::vector<ClassId>()) {
    ranges.emplace_back(cluster.first_node(id), cluster.first_node(id + 1));
  }
  for (const JsonField& item : nodes ? nodes->items() : std::vector<JsonField>()) {
    const auto node =
        static_cast<NodeId>(item.is_text() ? item.choice(node_names) : item.integer(0, cluster.node_count() - 1));
    if (ranges.empty() || ranges.back().second != node) ranges.emplace_back(node, node);
    ++ranges.back().second;
  }
  return ranges;
}

void read_reservations(const JsonField& list, const RuledMachine& machine, std::vector<AdvanceReservation>& all) {
  std::vector<std::string> node_names(machine.cluster.node_count());
  for (NodeId node = 0; node < machine.cluster.node_count(); ++node) {
    node_names[node] = machine.node_name ? machine.node_name(node) : machine.cluster.node_name(node);
  }
  for (const JsonField& object : list.items()) {
    object.allow_keys({"name", "from", "until", "nodes", "classes", "users", "accounts", "on_request"});
    AdvanceReservation reservation{.name = "maintenance",
                                   .from = object.at("from").number(0, kLatestReservation),
                                   .until = object.at("until").number(0, kLatestReservation),
                                   .nodes = read_reserved_nodes(object, machine, node_names)};
    if (reservation.until <= reservation.from) {
      object.at("until").fail("must be later than \"from\": it is a time, not a duration");
    }
    read(object, "name", reservation.name);
    read(object, "users", reservation.users);
    read(object, "accounts", reservation.accounts);
    read(object, "on_request", reservation.on_request);
    all.push_back(std::move(reservation));
  }
}

}  // namespace
}  // namespace rule_fields

void amend_site(Site& site, const JsonField& rules, const RuledMachine& machine) {
  using namespace rule_fields;
  rules.format_version(kRulesFormatVersion);
  allow(rules, {{"format_version", "description", "queues", "every_user", "users", "accounts", "qos", "reservations",
                 "default_accounts", "first_limit_counts", "require_association", "require_qos", "scheduler"},
                kNodeUse});
  if (const auto queues = rules.find("queues")) read_queues(*queues, machine, site.queues);
  read_accounting(rules, machine, site);
  read_node_use(rules, site.node_use);
  if (const auto reservations = rules.find("reservations"))
    read_reservations(*reservations, machine, site.reservations);
  if (const auto scheduler = rules.find("scheduler")) {
    for (const auto& [key, value] : scheduler->members())
      site.scheduler_keys[boost::to_lower_copy(key)] = {key, name(value)};
  }
}

Site read_rules(const std::string& file, const Cluster& cluster, const std::function<std::string(NodeId)>& node_name) {
  const JsonDocument document = JsonDocument::load(file);
  Site site;
  amend_site(site, document.root(), {cluster, node_name});
  return site;
}

}  // namespace egret
