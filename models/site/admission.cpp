#include "models/site/admission.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <ranges>

#include "models/core/error.hpp"
#include "models/core/slices.hpp"

namespace egret {
namespace {

bool is_listed(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& listed) { return boost::iequals(listed, name); });
}

bool is_listed_or_below(const Site& site, const std::vector<std::string>& names, std::string_view account) {
  while (!account.empty() && !is_listed(names, account)) {
    const Account* const known = site.find_account(account);
    account = known != nullptr ? known->parent : std::string_view();
  }
  return !account.empty();
}

/// Empty if no association lists any.
std::vector<std::string> usable_qos(const std::vector<const Association*>& upwards) {
  std::vector<std::string> usable;
  for (const Association* association : std::views::reverse(upwards)) {
    const auto amends = [](const std::string& name) { return name.starts_with('+') || name.starts_with('-'); };
    if (!std::ranges::all_of(association->qos, amends)) usable.clear();
    for (const std::string& entry : association->qos) {
      const std::string name = entry.substr(amends(entry) ? 1 : 0);
      std::erase(usable, name);
      if (!entry.starts_with('-')) usable.push_back(name);
    }
  }
  return usable;
}

std::string default_qos(const Site& site, const std::vector<const Association*>& upwards) {
  for (const Association* association : upwards) {
    if (!association->default_qos.empty()) return association->default_qos;
  }
  const std::vector<std::string> usable = usable_qos(upwards);
  if (usable.size() == 1) return usable.front();
  const Qos* const normal = site.find_qos("normal");  // Slurm's own default.
  return is_listed(usable, "normal") || (usable.empty() && normal != nullptr && normal->is_exported) ? "normal" : "";
}

}  // namespace

Admission::Verdict Admission::examine(JobRequest& job, std::vector<const QueueRule*> asked, bool may_go_anywhere) {
  if (site_.queues.empty()) return {enter(job, nullptr)};
  const auto usual = std::ranges::find(site_.queues, true, &QueueRule::is_default);
  const bool is_search = asked.empty() && (may_go_anywhere || usual == site_.queues.end());
  if (asked.empty() && usual != site_.queues.end()) asked.push_back(&*usual);
  for (auto queue = site_.queues.begin(); is_search && queue != site_.queues.end(); ++queue) {
    if (queue != usual) asked.push_back(&*queue);
  }
  const JobRequest submitted = job;
  Verdict verdict;
  for (const QueueRule* queue : asked) {
    JobRequest entered = submitted;
    if (auto refusal = enter(entered, queue)) {
      if (!verdict.refusal) verdict.refusal = std::move(refusal);
      continue;
    }
    if (verdict.queues.empty()) job = entered;
    verdict.queues.push_back(queue);
    if (is_search) break;
  }
  if (verdict.queues.empty()) {
    return is_search ? Verdict{enter(job, nullptr).value_or("no queue takes a job of this size and time")} : verdict;
  }
  confine(job, verdict.queues);
  verdict.refusal.reset();
  return verdict;
}

bool Admission::allows(const JobRequest& job, const std::vector<const QueueRule*>& queues) {
  const auto is_taken_by = [&](const QueueRule* queue) {
    const auto objects = [&](const Quota& quota) { return quota.rule.objection(job, cluster_).has_value(); };
    return std::ranges::none_of(quotas_.of(job, queue), objects) &&
           (queue == nullptr || !objection_of(*queue, job, {}));
  };
  return queues.empty() ? is_taken_by(nullptr) : std::ranges::all_of(queues, is_taken_by);
}

std::optional<std::string> Admission::enter(JobRequest& job, const QueueRule* queue) {
  const JobRequest asked = job;
  if (auto refusal = settle_account(job, queue != nullptr ? queue->name : std::string_view())) return refusal;
  settle_limit(job, queue);
  if (auto refusal = settle_memory(job, queue != nullptr ? queue->node_use : NodeUse())) return refusal;
  apply_node_use(job, queue);
  if (queue != nullptr) spread_within(job, *queue);
  for (const Quota& quota : quotas_.of(job, queue)) {
    if (const auto objection = quota.rule.objection(job, cluster_))
      return fmt::format("{}'s limit: {}", quota.qos.empty() ? quota.owner() : "QOS", *objection);
    quota.rule.limits.confine(job, shapes_);
  }
  const auto objection = queue != nullptr ? objection_of(*queue, job, asked) : std::nullopt;
  return objection ? std::optional(fmt::format("limit of queue {}: {}", quote(queue->name), *objection)) : std::nullopt;
}

/// What the log does not say of a job is never held against it.
std::optional<std::string> Admission::settle_account(JobRequest& job, std::string_view partition) {
  if (site_.accounts.empty() && site_.qos.empty() && site_.default_accounts.empty()) return std::nullopt;
  const std::string_view user = site_.user_of(job);
  const JobShape& asked = job.shape_or_plain();
  const auto usual = site_.default_accounts.find(user);
  const std::string& account =
      asked.account.empty() && usual != site_.default_accounts.end() ? usual->second : asked.account;
  if (site_.requires_association && job.user && site_.find_member(user, account, partition) == nullptr) {
    return "its user is no member of its account";
  }
  const auto upwards = site_.associations(user, account, partition);
  if (site_.requires_qos && !asked.qos.empty()) {
    if (!site_.qos.empty() && site_.find_qos(asked.qos) == nullptr) return "its QOS does not exist";
    const std::vector<std::string> usable = job.user ? usable_qos(upwards) : std::vector<std::string>();
    if (!usable.empty() && !is_listed(usable, asked.qos)) return "its user may not use its QOS in its account";
  }
  const std::string qos = asked.qos.empty() ? default_qos(site_, upwards) : asked.qos;
  if (account == asked.account && qos == asked.qos) return std::nullopt;
  reshape(job, shapes_, [&](JobShape& shape) {
    shape.account = account;
    shape.qos = qos;
  });
  return std::nullopt;
}

/// A job that names no limit gets its partition's default, and else the most that it may have.
void Admission::settle_limit(JobRequest& job, const QueueRule* queue) {
  if (job.limit_known) return;
  if (queue != nullptr && queue->default_time && !job.shape_or_plain().is_unlimited) {
    job.limit = *queue->default_time;
    job.limit_known = true;
  }
  if (queue != nullptr) job.limit = std::min(job.limit, queue->limits.max_time.value_or(kNever));
  for (const Quota& quota : quotas_.of(job, queue))
    job.limit = std::min(job.limit, quota.rule.limits.max_time.value_or(kNever));
  job.limit = std::max(job.limit, 1.0);
}

void Admission::apply_node_use(JobRequest& job, const QueueRule* queue) {
  static const QueueRule plain{.name = "", .limits = {}};
  const QueueRule& rule = queue != nullptr ? *queue : plain;
  const auto in_force = [&](auto NodeUse::* key) {
    return rule.node_use.*key ? rule.node_use.*key : site_.node_use.*key;
  };
  const JobShape& asked = job.shape_or_plain();
  const bool is_exclusive = asked.exclusive || in_force(&NodeUse::exclusive).value_or(false);
  const int sharing = rule.forces_sharing || (asked.offers_cores && !asked.exclusive) ? rule.sharing : 1;
  const bool takes_sockets = in_force(&NodeUse::gives_sockets).value_or(false) && !is_exclusive;
  const Seconds overtime = in_force(&NodeUse::overtime).value_or(0);
  if (is_exclusive == asked.exclusive && sharing == 1 && !takes_sockets && overtime == 0 && !rule.has_owned_nodes &&
      rule.core_limit.empty())
    return;
  reshape(job, shapes_, [&](JobShape& shape) {
    shape.exclusive = is_exclusive;
    shape.sharing = sharing;
    shape.takes_sockets = takes_sockets;
    shape.overtime = overtime;
    shape.owns_nodes = shape.owns_nodes || rule.has_owned_nodes;
    shape.core_limit = rule.core_limit;
    if (takes_sockets && shape.nodes == 0) {
      JobRequest confined = job;
      rule.limits.confine(confined, shapes_);
      shape.nodes = std::max(1, fewest_nodes(confined, cluster_));
    }
  });
}

std::optional<std::string> Admission::settle_memory(JobRequest& job, const NodeUse& own) {
  const NodeUse& usual = site_.node_use;
  if (!own.reserves_memory.value_or(usual.reserves_memory.value_or(true))) {
    if (job.memory_per_core == 0) return std::nullopt;
    const Demand demand(job, cluster_);
    JobLimits large_enough;
    large_enough.allow_only({demand.classes().begin(), demand.classes().end()}, cluster_.class_count());
    large_enough.confine(job, shapes_);
    job.memory_per_core = 0;
    return std::nullopt;
  }
  const auto for_each_core = [&](Bytes each, int count) {
    return static_cast<Bytes>(static_cast<double>(each) * count / job.cores);
  };
  const auto per_gpu = own.default_memory_per_gpu ? own.default_memory_per_gpu : usual.default_memory_per_gpu;
  if (job.memory_per_core == 0 && per_gpu) job.memory_per_core = for_each_core(*per_gpu, job.gpus());
  if (job.memory_per_core == 0) {
    const NodeUse& defaults = own.default_memory_per_core || own.default_memory_per_node ? own : usual;
    const auto per_node = defaults.default_memory_per_node;
    job.memory_per_core =
        defaults.default_memory_per_core.value_or(per_node ? for_each_core(*per_node, fewest_nodes(job, cluster_)) : 0);
  }

  const NodeUse& limits = own.most_memory_per_core || own.most_memory_per_node ? own : usual;
  const Bytes memory = job.cores * job.memory_per_core;
  // Slurm counts whole megabytes, and a log rounds them.
  constexpr double kRounding = 1.001;
  const auto exceeds = [&](Bytes most, int times) {
    return static_cast<double>(memory) > kRounding * static_cast<double>(most) * times;
  };
  if (limits.most_memory_per_node && job.binds_nodes() &&
      exceeds(*limits.most_memory_per_node, fewest_nodes(job, cluster_)))
    return fmt::format("asks for more than {} bytes of memory on a node", *limits.most_memory_per_node);
  if (const auto most = limits.most_memory_per_core;
      most && exceeds(*most, job.cores) && job.shape_or_plain().slices.empty()) {
    const int nodes = std::max(1, job.shape_or_plain().nodes);
    job.cores = static_cast<int>(
        std::min<Bytes>((memory / nodes + *most - 1) / *most * nodes, std::numeric_limits<int>::max() / 2));
    job.memory_per_core = memory / job.cores;
  }
  return std::nullopt;
}

void Admission::spread_within(JobRequest& job, const QueueRule& queue) {
  if (job.shape == nullptr || job.shape->nodes < 2) return;
  JobRequest confined = job;
  queue.limits.confine(confined, shapes_);
  if (spread_unevenly(confined, cluster_, shapes_))
    reshape(job, shapes_, [&](JobShape& shape) { shape.slices = confined.shape->slices; });
}

/// Only the account and QOS that the log names, in `asked`, are checked against the queue's lists.
std::optional<std::string> Admission::objection_of(const QueueRule& queue, const JobRequest& job,
                                                   const JobRequest& asked) const {
  if (queue.state != "UP") return fmt::format("its state is {}", queue.state);
  const JobShape& named = asked.shape_or_plain();
  if (!named.qos.empty() && !queue.is_open_to(named.qos)) return "it is closed to the job's QOS";
  if (!named.account.empty() &&
      (queue.allow_accounts.empty() ? is_listed_or_below(site_, queue.deny_accounts, named.account)
                                    : !is_listed_or_below(site_, queue.allow_accounts, named.account))) {
    return "it is closed to the job's account";
  }
  JobLimits limits = queue.limits;
  if (const Qos* qos = site_.find_qos(job.shape_or_plain().qos)) {  // The flags of the partition's QOS lift nothing.
    if (qos->has_flag("PartitionTimeLimit")) limits.max_time.reset();
    if (qos->has_flag("PartitionMaxNodes")) limits.max_nodes.reset();
    if (qos->has_flag("PartitionMinNodes")) limits.min_nodes.reset();
  }
  return limits.objection(job, cluster_);
}

void Admission::confine(JobRequest& job, const std::vector<const QueueRule*>& queues) {
  if (queues.size() == 1) return queues.front()->limits.confine(job, shapes_);
  std::vector<ClassId> classes;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    if (std::ranges::any_of(queues, [&](const QueueRule* queue) { return queue->limits.allows(id); }))
      classes.push_back(id);
  }
  JobLimits either;
  either.allow_only(std::move(classes), cluster_.class_count());
  either.confine(job, shapes_);
}

}  // namespace egret
