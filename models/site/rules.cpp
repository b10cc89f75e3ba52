#include "models/site/rules.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <set>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"

namespace egret {
namespace {

using Keys = std::vector<std::string>;

const Keys kJobLimits{"max_cores", "max_nodes", "min_nodes", "max_gpus", "max_memory", "max_time", "classes"};
const Keys kActiveLimits{"max_active_jobs", "max_active_cores", "max_active_gpus", "max_active_nodes",
                         "max_active_memory"};

constexpr std::int64_t kLargestCount = 1'000'000'000;
constexpr std::int64_t kLargestAmount = 1'000'000'000'000'000'000;

/// Refuses any key of the object that is in none of the lists.
void allow(const JsonField& object, std::initializer_list<Keys> lists) {
  Keys all;
  for (const Keys& keys : lists) all.insert(all.end(), keys.begin(), keys.end());
  object.allow_keys(all);
}

/// SWF numbers its queues and users.
std::string name(const JsonField& field) {
  return field.is_number() ? std::to_string(field.integer(0, kLargestCount)) : field.text();
}

std::vector<ClassId> classes(const JsonField& list, const RuledMachine& machine) {
  if (list.items().empty()) list.fail("name at least one node class, or leave the key out to allow all");
  std::vector<std::string> names = map_to_vector(machine.cluster.classes(), &NodeClass::name);
  names.insert(names.end(), machine.removed_classes.begin(), machine.removed_classes.end());
  std::vector<ClassId> ids;
  for (const JsonField& item : list.items()) ids.push_back(static_cast<ClassId>(item.choice(names)));
  std::erase_if(ids, [&](ClassId id) { return id >= machine.cluster.class_count(); });
  std::ranges::sort(ids);
  return ids;
}

/// A null lifts a limit.
void read(const JsonField& object, std::string_view key, std::optional<int>& count) {
  const auto field = object.find(key);
  if (field) count = field->is_null() ? std::nullopt : std::optional<int>(field->integer(0, kLargestCount));
}

void read(const JsonField& object, std::string_view key, std::optional<std::int64_t>& amount) {
  const auto field = object.find(key);
  if (field) amount = field->is_null() ? std::nullopt : std::optional(field->integer(0, kLargestAmount));
}

void read(const JsonField& object, std::string_view key, bool& flag) {
  if (const auto field = object.find(key)) flag = field->boolean();
}

void read(const JsonField& object, std::string_view key, int& count) {
  if (const auto field = object.find(key)) count = static_cast<int>(field->integer(0, kLargestCount));
}

void read(const JsonField& object, std::string_view key, double& number) {
  if (const auto field = object.find(key)) number = field->number(0, kLargestCount);
}

void read(const JsonField& object, std::string_view key, std::string& text) {
  if (const auto field = object.find(key)) text = name(*field);
}

void read(const JsonField& object, std::string_view key, std::vector<std::string>& names) {
  if (const auto list = object.find(key)) names = map_to_vector(list->items(), name);
}

void read_job_limits(const JsonField& object, const RuledMachine& machine, JobLimits& limits) {
  read(object, "max_cores", limits.max_cores);
  read(object, "max_nodes", limits.max_nodes);
  read(object, "min_nodes", limits.min_nodes);
  read(object, "max_gpus", limits.max_gpus);
  read(object, "max_memory", limits.max_memory);
  if (const auto time = object.find("max_time")) {
    limits.max_time = time->is_null() ? std::nullopt : std::optional(time->positive_number());
  }
  if (const auto list = object.find("classes"); list && list->is_null()) {
    limits.classes = kAnyClass;
    limits.class_list.clear();
  } else if (list) {
    limits.allow_only(classes(*list, machine), machine.cluster.class_count());
  }
}

void read_active_limits(const JsonField& object, UserRule& rule) {
  read(object, "max_active_jobs", rule.max_active_jobs);
  read(object, "max_active_cores", rule.max_active_cores);
  read(object, "max_active_gpus", rule.max_active_gpus);
  read(object, "max_active_nodes", rule.max_active_nodes);
  read(object, "max_active_memory", rule.max_active_memory);
}

const Keys kAssociation{"max_jobs_per_user", "shares", "priority", "default_qos", "qos", "usage"};

void read_rule(const JsonField& object, const RuledMachine& machine, UserRule& rule) {
  read_job_limits(object, machine, rule.limits);
  read_active_limits(object, rule);
}

void read_association(const JsonField& object, const RuledMachine& machine, Association& association) {
  read_rule(object, machine, association);
  read(object, "max_jobs_per_user", association.max_jobs_per_user);
  if (const auto shares = object.find("shares"); shares && shares->is_text()) {
    shares->choice({"parent"});
    association.shares.reset();
  } else {
    read(object, "shares", association.shares);
  }
  read(object, "priority", association.priority);
  read(object, "default_qos", association.default_qos);
  read(object, "qos", association.qos);
  if (const auto usage = object.find("usage")) association.usage = usage->number(0, 0x1p62);
}

void read_account(const JsonField& object, const RuledMachine& machine, Account& account) {
  allow(object, {kJobLimits, kActiveLimits, kAssociation, {"parent", "members"}});
  read_association(object, machine, account);
  read(object, "parent", account.parent);
  for (const JsonField& field : object.items("members")) {
    allow(field, {kJobLimits, kActiveLimits, kAssociation, {"user", "partition"}});
    Member added;
    read(field, "partition", added.partition);
    const std::string user = name(field.at("user"));
    const auto [first, end] = account.members.equal_range(user);
    auto member =
        std::find_if(first, end, [&](const auto& known) { return known.second.partition == added.partition; });
    if (member == end) member = account.members.emplace(user, added);
    read_association(field, machine, member->second);
  }
}

void check_parents(const JsonField& object, const std::string& own_name, const Site& site) {
  const Account* account = site.find_account(own_name);
  for (int depth = 0; !account->parent.empty(); ++depth) {
    const std::string& parent = account->parent;
    account = site.find_account(parent);
    if (account == nullptr)
      object.fail(fmt::format("no account is named {}; add it, or correct the parent", quote(parent)));
    if (depth == Account::kMaxDepth) {
      object.fail(fmt::format("its parents form a circle, or are more than {}; correct them", Account::kMaxDepth));
    }
  }
}

void read_qos(const JsonField& object, const RuledMachine& machine, Qos& qos) {
  allow(object,
        {kJobLimits,
         kActiveLimits,
         {"per_user", "per_account", "priority", "preempts", "preempt_mode", "grace_time", "usage_factor", "flags"}});
  read_rule(object, machine, qos);
  for (const auto& [key, rule] : {std::pair{"per_user", &qos.per_user}, {"per_account", &qos.per_account}}) {
    const auto limits = object.find(key);
    if (!limits) continue;
    allow(*limits, {kActiveLimits});
    read_active_limits(*limits, *rule);
  }
  if (const auto priority = object.find("priority")) qos.priority = priority->integer(0, UINT32_MAX);
  read(object, "preempts", qos.preempts);
  read(object, "preempt_mode", qos.preempt_mode);
  read(object, "grace_time", qos.grace_time);
  read(object, "usage_factor", qos.usage_factor);
  read(object, "flags", qos.flags);
}

constexpr int kRulesFormatVersion = 1;
constexpr double kLatestReservation = 1e12;
const Keys kNodeUse{"exclusive", "reserve_memory", "default_memory_per_core", "default_memory_per_node"};

void read_node_use(const JsonField& object, NodeUse& use) {
  if (const auto flag = object.find("exclusive")) use.exclusive = flag->boolean();
  if (const auto flag = object.find("reserve_memory")) use.reserves_memory = flag->boolean();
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
  for (const JsonField& item : object.items("nodes")) {
    const auto node =
        static_cast<NodeId>(item.is_text() ? item.choice(node_names) : item.integer(0, cluster.node_count() - 1));
    if (ranges.empty() || ranges.back().second != node) ranges.emplace_back(node, node);
    ++ranges.back().second;
  }
  return ranges;
}

void read_reservations(const JsonField& list, const RuledMachine& machine, std::vector<AdvanceReservation>& all) {
  const std::vector<std::string> node_names = machine.cluster.node_names();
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

/// The sections on users, accounts and QOS.
void read_accounting(const JsonField& rules, const RuledMachine& machine, Site& site) {
  const auto read_user = [&](const JsonField& object, UserRule& rule) {
    allow(object, {kJobLimits, kActiveLimits});
    read_rule(object, machine, rule);
  };
  if (const auto every_user = rules.find("every_user")) read_user(*every_user, site.every_user);
  for (const auto& [user, object] : rules.members("users")) {
    read_user(object, site.users.try_emplace(user, site.every_user).first->second);
  }
  for (const auto& [user, account] : rules.members("default_accounts")) site.default_accounts[user] = name(account);
  for (const auto& [licence, count] : rules.members("licences"))
    site.licences["license/" + boost::to_lower_copy(licence)] = count.integer(0, kLargestCount);
  for (const auto& [account, object] : rules.members("accounts")) read_account(object, machine, site.accounts[account]);
  for (const auto& [account, object] : rules.members("accounts")) check_parents(object, account, site);
  for (const auto& [qos, object] : rules.members("qos")) read_qos(object, machine, site.qos[qos]);
  read(rules, "first_limit_counts", site.first_limit_counts);
  read(rules, "require_association", site.requires_association);
  read(rules, "require_qos", site.requires_qos);
}

}  // namespace

void amend_site(Site& site, const JsonField& rules, const RuledMachine& machine) {
  rules.expect_format(kRulesFormatVersion);
  allow(rules,
        {{"format_version", "description", "queues", "every_user", "users", "accounts", "qos", "reservations",
          "default_accounts", "licences", "first_limit_counts", "require_association", "require_qos", "scheduler"},
         kNodeUse});
  if (const auto queues = rules.find("queues")) read_queues(*queues, machine, site.queues);
  read_accounting(rules, machine, site);
  read_node_use(rules, site.node_use);
  if (const auto reservations = rules.find("reservations"))
    read_reservations(*reservations, machine, site.reservations);
  for (const auto& [key, value] : rules.members("scheduler"))
    site.scheduler_keys[boost::to_lower_copy(key)] = {key, name(value)};
}

}  // namespace egret
