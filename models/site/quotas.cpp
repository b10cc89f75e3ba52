#include "models/site/quotas.hpp"

#include <algorithm>
#include <array>

#include "models/core/demand.hpp"

namespace egret {
namespace {

using Kind = Quota::Kind;

struct KindOfQuota {
  std::string_view owner, jobs, cores, nodes, gpus, memory;
};

/// By Kind. Slurm has no limit over all of a user's accounts, so those of a rules file take the nearest names.
constexpr std::array<KindOfQuota, 7> kKindsOfQuota{{
    {"user", "AssocMaxJobsLimit", "AssocGrpCpuLimit", "AssocGrpNodeLimit", "AssocGrpGRES", "AssocGrpMemLimit"},
    {"user", "AssocMaxJobsLimit", "", "", "", ""},
    {"user", "QOSMaxJobsPerUserLimit", "QOSMaxCpuPerUserLimit", "QOSMaxNodePerUserLimit", "QOSMaxGRESPerUser",
     "QOSMaxMemoryPerUser"},
    {"account", "MaxJobsPerAccount", "MaxCpuPerAccount", "MaxNodePerAccount", "MaxGRESPerAccount",
     "MaxMemoryPerAccount"},
    {"account", "AssocGrpJobsLimit", "AssocGrpCpuLimit", "AssocGrpNodeLimit", "AssocGrpGRES", "AssocGrpMemLimit"},
    {"QOS", "QOSGrpJobsLimit", "QOSGrpCpuLimit", "QOSGrpNodeLimit", "QOSGrpGRES", "QOSGrpMemLimit"},
    {"cluster", "", "", "", "Licenses", ""},
}};

template <class Number>
void override_limit(std::optional<Number>& own, std::optional<Number>& earlier) {
  if (earlier) {
    own.reset();
  } else {
    earlier = own;
  }
}

void override_limits(CountedLimits& own, CountedLimits& earlier) {
  std::erase_if(own, [&](const auto& limit) { return !earlier.insert(limit).second; });
}

/// Lifts the limits that are set in `earlier`, and adds the others to it.
void override_job_limits(JobLimits& own, JobLimits& earlier) {
  override_limit(own.max_cores, earlier.max_cores);
  override_limit(own.max_nodes, earlier.max_nodes);
  override_limit(own.min_nodes, earlier.min_nodes);
  override_limit(own.max_gpus, earlier.max_gpus);
  override_limit(own.max_memory, earlier.max_memory);
  override_limit(own.max_time, earlier.max_time);
  override_limits(own.max_counted, earlier.max_counted);
}

void override_active_limits(UserRule& own, UserRule& earlier) {
  override_limit(own.max_active_jobs, earlier.max_active_jobs);
  override_limit(own.max_submitted_jobs, earlier.max_submitted_jobs);
  override_limit(own.max_active_cores, earlier.max_active_cores);
  override_limit(own.max_active_nodes, earlier.max_active_nodes);
  override_limit(own.max_active_gpus, earlier.max_active_gpus);
  override_limit(own.max_active_memory, earlier.max_active_memory);
  override_limits(own.max_active_counted, earlier.max_active_counted);
}

/// Slurm's hierarchy, over quotas that come in its order. The Grp limits of associations yield to those of a QOS, but
/// not to each other. An association's MaxJobs yields to a QOS's, whether that is per user or per account.
void keep_first_limits(std::vector<Quota>& quotas) {
  JobLimits per_job;
  UserRule per_user;
  UserRule per_account;
  UserRule group;
  for (Quota& quota : quotas) {
    if (quota.kind == Kind::kUser) continue;
    override_job_limits(quota.rule.limits, per_job);
    if (quota.kind == Kind::kMemberJobs && per_account.max_active_jobs) quota.rule.max_active_jobs.reset();
    UserRule group_of_qos = group;
    UserRule& earlier = quota.kind == Kind::kQos             ? group
                        : quota.kind == Kind::kAssociation   ? group_of_qos
                        : quota.kind == Kind::kQosPerAccount ? per_account
                                                             : per_user;
    override_active_limits(quota.rule, earlier);
  }
}

/// The partition's and the job's own, the one that counts first in front.
std::vector<std::string_view> qos_by_rank(const Site& site, std::string_view own, const QueueRule* queue) {
  if (queue == nullptr || queue->qos.empty() || queue->qos == own) return {own};
  const Qos* const qos = site.find_qos(own);
  if (qos != nullptr && qos->has_flag("OverPartQOS")) return {own, queue->qos};
  return {queue->qos, own};
}

}  // namespace

Usage Usage::of(const JobRequest& job, const Cluster& cluster) {
  return {1, job.cores, fewest_nodes(job, cluster), job.gpus(), job.cores * job.memory_per_core, job.shape};
}

void Usage::add(int times, const Usage& other) {
  jobs += times * other.jobs;
  cores += times * other.cores;
  nodes += times * other.nodes;
  gpus += times * other.gpus;
  memory += times * other.memory;
}

std::string_view Quota::owner() const { return kKindsOfQuota[static_cast<std::size_t>(kind)].owner; }

std::optional<std::string_view> Quota::obstacle(const Usage& job) const {
  if (use == nullptr) return std::nullopt;
  const KindOfQuota& reasons = kKindsOfQuota[static_cast<std::size_t>(kind)];
  // A job that needs none of a resource passes even where jobs that override the limit have gone beyond it.
  const auto breaks = [&](const auto& limit, std::int64_t Usage::* part) {
    return limit && job.*part > 0 && use->*part + job.*part > *limit;
  };
  if (breaks(rule.max_active_jobs, &Usage::jobs)) return reasons.jobs;
  if (breaks(rule.max_active_cores, &Usage::cores)) return reasons.cores;
  if (breaks(rule.max_active_memory, &Usage::memory)) return reasons.memory;
  if (breaks(rule.max_active_nodes, &Usage::nodes)) return reasons.nodes;
  if (breaks(rule.max_active_gpus, &Usage::gpus)) return reasons.gpus;
  for (const auto& [name, most] : rule.max_active_counted) {
    const std::int64_t asked = job.shape != nullptr ? job.shape->amount_of(name) : 0;
    if (asked > 0 && use->counted[name] + asked > most) return reasons.gpus;
  }
  return std::nullopt;
}

void Quota::charge(Usage job, std::span<const NodeId> nodes, int sign) const {
  if (use == nullptr) return;
  if (limits_nodes() && !nodes.empty()) {
    job.nodes = 0;
    for (const NodeId node : nodes) {
      const int jobs = use->jobs_on[node] += sign;
      job.nodes += jobs == (sign > 0 ? 1 : 0) ? 1 : 0;
      if (jobs == 0) use->jobs_on.erase(node);
    }
  }
  use->add(sign, job);
  if (job.shape == nullptr) return;
  for (const auto& [name, most] : rule.max_active_counted) use->counted[name] += sign * job.shape->amount_of(name);
}

const std::vector<Quota>& Quotas::of(const JobRequest& job, const QueueRule* queue) {
  const std::string_view account = job.shape_or_plain().account;
  const std::string_view qos = job.shape_or_plain().qos;
  if (const auto known = lists_.find(std::tuple(job.user, account, qos, queue)); known != lists_.end())
    return known->second;
  const Standing standing(job.user, account, qos, queue);
  return lists_[standing] = gather(standing);
}

std::vector<Quota> Quotas::gather(const Standing& standing) {
  const auto& [user_id, account, qos_name, queue] = standing;
  const std::string user(site_.user_of({.user = user_id}));
  std::vector<Quota> quotas;
  // A job with no user, or no account, is in nobody's sum.
  const auto add = [&](Kind kind, const UserRule& rule, const UserRule* owner, std::string_view each,
                       std::string_view qos = {}) {
    const bool has_sum = rule.limits_active_jobs() && !each.empty();
    quotas.push_back({kind, rule, has_sum ? &uses_[Owner(kind, owner, each)] : nullptr, qos});
  };
  constexpr std::string_view kAll = "all";

  const auto own_rule = site_.users.find(user);
  add(Kind::kUser, user_id && own_rule != site_.users.end() ? own_rule->second : site_.every_user, nullptr, user);
  for (const std::string_view ranked : qos_by_rank(site_, qos_name, queue)) {
    const auto found = site_.qos.find(ranked);
    if (found == site_.qos.end()) continue;
    const auto& [name, qos] = *found;
    add(Kind::kQosPerUser, qos.per_user, &qos, user, name);
    add(Kind::kQosPerAccount, qos.per_account, &qos, account, name);
    add(Kind::kQos, qos, &qos, kAll, name);
  }
  const auto upwards = site_.associations(user, account, queue != nullptr ? queue->name : "");
  UserRule member_jobs;
  for (const Association* association : upwards) {
    add(Kind::kAssociation, *association, association, kAll);
    if (!member_jobs.max_active_jobs) member_jobs.max_active_jobs = association->max_jobs_per_user;
    if (!member_jobs.max_submitted_jobs) member_jobs.max_submitted_jobs = association->max_submitted_per_user;
  }
  if (!upwards.empty()) add(Kind::kMemberJobs, member_jobs, upwards.front(), user);
  if (site_.first_limit_counts) keep_first_limits(quotas);
  add(Kind::kLicences,
      {.limits = {}, .max_active_jobs = {}, .max_active_cores = {}, .max_active_counted = site_.licences}, nullptr,
      kAll);

  std::erase_if(quotas, [](const Quota& quota) { return quota.use == nullptr && quota.rule == UserRule(); });
  // Associations stay in their order, which is upwards.
  std::ranges::stable_sort(quotas, {}, [](const Quota& quota) { return std::pair(quota.kind, quota.qos); });
  return quotas;
}

}  // namespace egret
