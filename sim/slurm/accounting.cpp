#include <algorithm>
#include <utility>

#include "models/core/error.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/slurm/syntax.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"

namespace egret::slurm {
namespace {

struct ResourceLimits {
  std::optional<int>& cores;
  std::optional<int>& nodes;
  std::optional<int>& gpus;
  std::optional<Bytes>& memory;
  CountedLimits& others;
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
    } else if (is("gres/* license/*")) {
      const std::string name = sacct::resource_name(entry.substr(0, equals));
      limits.others.erase(name);
      if (!resource.is_unset()) limits.others[name] = resource.count(0, std::int64_t{1} << 50);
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

/// The record's limits on one job: MaxWall, MaxTRES and their older forms.
void read_job_limits(const Record& record, JobLimits& limits, Remarks& remarks) {
  for (const std::string_view after : {"", "perjob"}) {
    read_resources(record, "max", after,
                   {limits.max_cores, limits.max_nodes, limits.max_gpus, limits.max_memory, limits.max_counted},
                   remarks);
  }
  for (const std::string_view after : {"", "durationperjob"}) {
    if (const Field* field = find_limit(record, "max", "wall", after)) limits.max_time = field->duration();
  }
}

/// The limits over several jobs whose keys are such as `before` + "TRES" + `after`, in lower case.
void read_active_limits(const Record& record, std::string_view before, std::string_view after, UserRule& rule,
                        Remarks& remarks) {
  if (const Field* field = find_limit(record, before, "jobs", after)) rule.max_active_jobs = field->limit();
  for (const char* what : {"submit", "submitjobs"}) {
    if (const Field* field = find_limit(record, before, what, after)) rule.max_submitted_jobs = field->limit();
  }
  read_resources(record, before, after,
                 {rule.max_active_cores, rule.max_active_nodes, rule.max_active_gpus, rule.max_active_memory,
                  rule.max_active_counted},
                 remarks);
}

/// The limits of associations and QOS that are not modelled.
constexpr std::string_view kUnmodelledLimits =
    "GrpCPUMins GrpCPURunMins GrpJobsAccrue GrpTRESMins GrpTRESRunMins GrpWall LimitFactor "
    "MaxJobsAccrue* MaxTRESRunMins* MinPrioThres* "
    "PreemptExemptTime UsageThres*";

constexpr KeyTable kQosColumns{
    .settled =
        "GrpSubmit* MaxSubmit* Descr* Flags GraceTime GrpCPUs GrpJobs GrpMemory GrpNodes GrpTRES ID MaxCPUs "
        "MaxCPUsPerJob MaxCPUsPU "
        "MaxCPUsPerUser MaxJobs MaxJobsPA MaxJobsPerAccount MaxJobsPU MaxJobsPerUser MaxNodes MaxNodesPerJob "
        "MaxNodesPU "
        "MaxNodesPerUser MaxTRES MaxTRESPerJob MaxTRESPA MaxTRESPerAccount MaxTRESPU MaxTRESPerUser MaxWall "
        "MaxWallDurationPerJob Name Preempt PreemptMode Priority UsageFactor "
        // A log has only the jobs that these let run.
        "MaxCPUMins* MaxTRESMins* MaxTRESPerNode MinCPUs* MinTRES*",
    .unmodelled = kUnmodelledLimits,
    .is_zero_neutral = false};

constexpr std::string_view kSettledQosFlags =
    "DenyOnLimit OverPartQOS PartitionMaxNodes PartitionMinNodes PartitionTimeLimit";

void read_qos_setting(const Field& field, Qos& qos, Remarks& remarks) {
  const std::string key = field.key();
  if (key == "priority") qos.priority = field.count(0, UINT32_MAX);
  if (key == "preempt") qos.preempts = field.list();
  if (key == "preemptmode" && !field.is("cluster")) qos.preempt_mode = field.value;
  if (key == "gracetime")
    qos.grace_time = field.value.find(':') == std::string::npos ? *field.limit() : *field.duration();
  if (key == "maxjobs") qos.per_user.max_active_jobs = field.limit();
  if (is_among(key, "MaxSubmit MaxSubmitJobs")) qos.per_user.max_submitted_jobs = field.limit();
  if (key == "usagefactor") {
    qos.usage_factor = parse_number(field.value).value_or(-1);
    if (qos.usage_factor < 0) field.fail("give a number such as 1.5");
  }
  if (key != "flags") return;
  qos.flags = field.list();
  for (const std::string& flag : qos.flags) {
    if (!is_among(flag, kSettledQosFlags)) remarks.add_unmodelled("Flags=" + flag);
  }
}

Qos read_qos_row(const Record& row, Remarks& remarks) {
  Qos qos;
  qos.is_exported = true;
  remarks.sort_out(row, kQosColumns);
  read_job_limits(row, qos.limits, remarks);
  read_active_limits(row, "grp", "", qos, remarks);
  for (const std::string_view after : {"pu", "peruser"}) read_active_limits(row, "max", after, qos.per_user, remarks);
  for (const std::string_view after : {"pa", "peraccount"})
    read_active_limits(row, "max", after, qos.per_account, remarks);
  for (const auto& [key, field] : row.fields) {
    if (!field.is_unset()) read_qos_setting(field, qos, remarks);
  }
  return qos;
}

Member* member_in(Account& account, const std::string& user, const Record& row) {
  const Field* const partition = row.find("partition");
  const auto [first, end] = account.members.equal_range(user);
  const auto member = std::find_if(first, end, [&](const auto& entry) {
    return partition == nullptr || entry.second.partition == partition->value;
  });
  return member != end ? &member->second : nullptr;
}

/// True if there was any.
bool lift_limits(Site& site) {
  bool had_limits = false;
  const auto lift = [&](UserRule& rule) { had_limits = std::exchange(rule, {}) != UserRule() || had_limits; };
  const auto lift_association = [&](Association& association) {
    lift(association);
    had_limits = std::exchange(association.max_jobs_per_user, std::nullopt) || had_limits;
    had_limits = std::exchange(association.max_submitted_per_user, std::nullopt) || had_limits;
  };
  for (auto& [name, account] : site.accounts) {
    lift_association(account);
    for (auto& [user, member] : account.members) lift_association(member);
  }
  for (auto& [name, qos] : site.qos) {
    lift(qos);
    lift(qos.per_user);
    lift(qos.per_account);
  }
  return had_limits;
}

constexpr KeyTable kAssociationKeys{
    .settled =
        "GrpSubmit* MaxSubmit* AdminLevel Classification Comment Coordinator DefaultAccount DefaultQOS DefaultWCKey "
        "Description Fairshare "
        "Flags GrpCPUs GrpJobs GrpMemory GrpNodes GrpTRES MaxCPUs MaxCPUsPerJob MaxJobs MaxNodes MaxNodesPerJob "
        "MaxTRES "
        "MaxTRESPerJob MaxWall MaxWallDurationPerJob Organization Partition Priority QOS QosLevel Share Shares WCKeys "
        "MaxCPUMins* MaxTRESMins* MaxTRESPerNode",
    .unmodelled = kUnmodelledLimits,
    .is_zero_neutral = false};

/// Takes a value off `rest`, and the colon after it. One in no quotes may hold colons too, as in a time or in
/// gres/gpu:a100=2.
std::string take_dump_value(std::string_view& rest, const std::string& where) {
  rest = trimmed(rest);
  const bool is_quoted = rest.starts_with('\'') || rest.starts_with('"');
  for (std::size_t end = 0;; ++end) {
    end = std::min(rest.find(':', end), rest.size());
    const std::string_view value = trimmed(rest.substr(0, end));
    const std::string_view after = trimmed(rest.substr(std::min(end + 1, rest.size())));
    const bool is_in_gres = value.substr(value.find_last_of(",=") + 1).starts_with("gres/");
    const bool is_at_key = !after.empty() && std::isalpha(static_cast<unsigned char>(after.front())) != 0;
    const bool is_closed = value.size() > 1 && value.back() == rest.front();
    if (is_quoted ? is_closed : after.empty() || (is_at_key && !is_in_gres)) {
      rest = after;
      return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
    }
    if (after.empty()) throw InputError("{}: a quote is not closed, or text follows it; correct the line", where);
  }
}

/// KIND - 'NAME':KEY=VALUE:KEY='VALUE'
Record parse_dump_line(const Line& line) {
  const std::size_t dash = line.text.find('-');
  const std::string kind(trimmed(std::string_view(line.text).substr(0, dash)));
  if (dash == std::string::npos || !is_among(kind, "Cluster Parent Account User QOS")) {
    throw InputError(
        "{}: expected \"Cluster -\", \"Parent -\", \"Account -\" or \"User -\" at {}; give the file that 'sacctmgr "
        "dump' writes",
        line.where, quote(line.text));
  }
  std::string_view rest = std::string_view(line.text).substr(dash + 1);
  Record record{{kind, take_dump_value(rest, line.where), line.where}};
  if (record.head.value.empty()) record.head.fail("give it a name");
  while (!rest.empty()) {
    const std::size_t equals = rest.find('=');
    std::string name(trimmed(rest.substr(0, equals)));
    const char sign = name.ends_with('+') || name.ends_with('-') ? name.back() : '\0';
    if (sign != '\0') name.pop_back();
    if (equals == std::string_view::npos || name.empty() || leading_key(name + '=') != name)
      throw InputError("{}: expected KEY=VALUE at {}; correct the line", line.where, quote(rest));
    rest.remove_prefix(equals + 1);
    Field field{name, take_dump_value(rest, line.where), line.where};
    if (sign != '\0') {  // QOS+=a,b stands for QOS=+a,+b.
      for (const std::string& item : Field{name, std::exchange(field.value, ""), ""}.list())
        field.value += sign + item + ',';
    }
    if (!record.fields.emplace(field.key(), field).second) field.fail("this key is given twice; remove one");
  }
  return record;
}

void read_association(const Record& record, Association& association, Remarks& remarks) {
  constexpr std::int64_t kSharesOfParent = 0x7fffffff;  // As sacctmgr dumps Fairshare=parent.
  remarks.sort_out(record, kAssociationKeys);
  read_job_limits(record, association.limits, remarks);
  read_active_limits(record, "grp", "", association, remarks);
  for (const auto& [key, field] : record.fields) {
    if (key == "maxjobs") association.max_jobs_per_user = field.limit();
    if (is_among(key, "MaxSubmit MaxSubmitJobs")) association.max_submitted_per_user = field.limit();
    if (key == "priority" && !field.is_unset()) association.priority = field.count(0, UINT32_MAX);
    if (key == "defaultqos") association.default_qos = field.value;
    if (is_among(key, "QOS QosLevel")) association.qos = field.list();
    if (is_among(key, "Fairshare Share Shares")) {
      const std::int64_t shares = field.is("parent") ? kSharesOfParent : field.count(0, UINT32_MAX);
      association.shares = shares == kSharesOfParent ? std::nullopt : std::optional(shares);
    }
  }
}

void add_account(const Record& record, const std::string& parent, Site& site, Remarks& remarks) {
  if (std::ssize(site.associations("", parent)) > Account::kMaxDepth)
    record.head.fail(fmt::format("more than the limit of {} accounts are above it", Account::kMaxDepth));
  const auto [entry, is_new] = site.accounts.try_emplace(record.head.value);
  if (!is_new) record.head.fail("this account is defined twice; remove one");
  entry->second.parent = parent;
  entry->second.is_exported = true;
  read_association(record, entry->second, remarks);
}

void add_member(const Record& record, const std::string& parent, Site& site, Remarks& remarks) {
  const std::string& user = record.head.value;
  Member member;
  read_association(record, member, remarks);
  member.partition = record["partition"].value;
  const Member* const twin = site.find_member(user, parent, member.partition);
  if (twin != nullptr && twin->partition == member.partition)
    record.head.fail("this user is in the account twice; remove one");
  site.accounts.at(parent).members.emplace(user, std::move(member));
  const Field* const usual = record.find("defaultaccount");
  site.default_accounts.try_emplace(user, usual != nullptr ? usual->value : parent);
}

}  // namespace

void read_qos(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices) {
  Remarks remarks(file.filename().string());
  site.qos.clear();
  for (const Record& row : read_parsable(file, "Name", "sacctmgr -P show qos")) {
    const Field& name = row.at("Name");
    if (name.value.empty()) name.fail("give the QOS a name");
    if (!site.qos.emplace(name.value, read_qos_row(row, remarks)).second)
      name.fail("this QOS is listed twice; remove one");
  }
  site.first_limit_counts = true;
  remarks.append_to(notices);
}

void read_usage(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices) {
  const std::vector<Record> rows = read_parsable(file, "Account|User|RawUsage", "sshare --all --parsable2");
  if (site.accounts.empty())
    throw InputError("{}: usage needs the accounts; give site.associations too", file.string());
  Remarks remarks(file.filename().string());
  std::map<std::string_view, double> account_totals;
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  for (const Record& row : rows) {
    const std::string& user = row.at("User").value;
    if (!seen.emplace(row.at("Account").value, user, row["partition"].value).second)
      row.at("Account").fail("this association is listed twice; remove one, or add --partition to sshare");
    const auto usage = static_cast<double>(row.at("RawUsage").integer(0, std::int64_t{1} << 62));
    const auto account = site.accounts.find(row.at("Account").value);
    Member* const member = account != site.accounts.end() ? member_in(account->second, user, row) : nullptr;
    if (member != nullptr) {
      member->usage = usage;
    } else if (account != site.accounts.end() && user.empty()) {
      account_totals[account->first] = usage;
    } else {
      remarks.add("site.associations lacks these, so their usage counts only in their account's",
                  user.empty() ? row.at("Account").value : user);
    }
  }
  // An account's figure includes all below it, and what users who have left once used.
  std::map<std::string_view, double> below;
  for (const auto& [name, account] : site.accounts) {
    for (const auto& [user, member] : account.members) below[name] += member.usage;
    below[account.parent] += account_totals[name];
  }
  for (auto& [name, account] : site.accounts) account.usage = std::max(0.0, account_totals[name] - below[name]);
  remarks.append_to(notices);
}

void apply_enforcement(Site& site, std::vector<std::string>& notices) {
  const auto key = site.scheduler_keys.find("accountingstorageenforce");
  const std::vector<std::string> options =
      Field{"", key != site.scheduler_keys.end() ? key->second.value : "", ""}.list();
  const auto lists_any = [&](std::string_view names) {
    return std::ranges::any_of(options, [&](const std::string& option) { return is_among(option, names); });
  };
  for (const std::string& option : options) {
    if (is_among(option, "0 1 2 no none associations limits nojobs nosteps qos safe wckeys all")) continue;
    throw InputError("AccountingStorageEnforce in the slurm.conf: {}",
                     unknown_name("option", option,
                                  {"associations", "limits", "nojobs", "nosteps", "qos", "safe", "wckeys", "all"}));
  }
  site.requires_association = !site.accounts.empty() && lists_any("1 2 associations limits qos safe wckeys all");
  site.requires_qos = lists_any("qos all");
  if (lists_any("2 limits safe all")) {
    constexpr auto kMissing = "the slurm.conf enforces limits, but those of {} are unknown without {}";
    if (site.accounts.empty()) notices.push_back(fmt::format(kMissing, "accounts and users", "site.associations"));
    if (site.qos.empty()) notices.push_back(fmt::format(kMissing, "each QOS", "site.qos"));
  } else if (lift_limits(site)) {
    notices.emplace_back(
        "the limits in site.associations and site.qos are not enforced, as in Slurm, since AccountingStorageEnforce in "
        "the slurm.conf lacks 'limits'");
  }
}

void read_associations(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices) {
  const std::vector<Line> lines = read_lines(file);
  if (lines.empty()) throw InputError("{}: the file is empty; give the one that 'sacctmgr dump' writes", file.string());
  Remarks remarks(file.filename().string());
  site.accounts.clear();
  site.default_accounts.clear();
  std::string parent = "root";
  site.accounts[parent].is_exported = true;
  bool has_cluster = false;
  for (const Line& line : lines) {
    const Record record = parse_dump_line(line);
    const std::string kind = record.head.key();
    if (kind == "cluster") {
      if (std::exchange(has_cluster, true)) record.head.fail("this is a second cluster; give the dump of one");
      read_association(record, site.accounts.at("root"), remarks);
    } else if (kind == "parent") {
      parent = record.head.value;
      if (!site.accounts.contains(parent)) record.head.fail("no Account line before this defines it; add one");
    } else if (kind == "account") {
      add_account(record, parent, site, remarks);
    } else if (kind == "user") {
      add_member(record, parent, site, remarks);
    } else {
      remarks.add("these QOS are passed over, since only site.qos defines any", record.head.value);
    }
  }
  site.first_limit_counts = true;
  remarks.append_to(notices);
}

}  // namespace egret::slurm
