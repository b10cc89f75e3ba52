// The sections of a rules file on users, accounts and QOS.

#include <algorithm>

#include "models/core/error.hpp"
#include "models/site/rule_fields.hpp"

namespace egret::rule_fields {
namespace {

const Keys kAssociation{"max_jobs_per_user", "shares", "priority", "default_qos", "qos", "usage"};

std::vector<std::pair<std::string, JsonField>> section(const JsonField& rules, std::string_view key) {
  const auto found = rules.find(key);
  return found ? found->members() : std::vector<std::pair<std::string, JsonField>>();
}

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
  const auto members = object.find("members");
  for (const JsonField& field : members ? members->items() : std::vector<JsonField>()) {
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

}  // namespace

void read_accounting(const JsonField& rules, const RuledMachine& machine, Site& site) {
  const auto read_user = [&](const JsonField& object, UserRule& rule) {
    allow(object, {kJobLimits, kActiveLimits});
    read_rule(object, machine, rule);
  };
  if (const auto every_user = rules.find("every_user")) read_user(*every_user, site.every_user);
  for (const auto& [user, object] : section(rules, "users")) {
    read_user(object, site.users.try_emplace(user, site.every_user).first->second);
  }
  for (const auto& [user, account] : section(rules, "default_accounts")) site.default_accounts[user] = name(account);
  for (const auto& [account, object] : section(rules, "accounts"))
    read_account(object, machine, site.accounts[account]);
  for (const auto& [account, object] : section(rules, "accounts")) check_parents(object, account, site);
  for (const auto& [qos, object] : section(rules, "qos")) read_qos(object, machine, site.qos[qos]);
  read(rules, "first_limit_counts", site.first_limit_counts);
  read(rules, "require_association", site.requires_association);
  read(rules, "require_qos", site.requires_qos);
}

}  // namespace egret::rule_fields
