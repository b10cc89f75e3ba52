#include "models/site/admission.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <ranges>

#include "models/core/demand.hpp"
#include "models/core/error.hpp"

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

std::optional<std::string> Admission::enter(JobRequest& job, const QueueRule* queue) {
  const JobRequest asked = job;
  if (auto refusal = settle_account(job, queue != nullptr ? queue->name : std::string_view())) return refusal;
  apply_node_use(job, queue != nullptr ? queue->node_use : NodeUse());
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

void Admission::apply_node_use(JobRequest& job, const NodeUse& own) {
  const NodeUse& usual = site_.node_use;
  if (own.exclusive.value_or(usual.exclusive.value_or(false)) && !job.shape_or_plain().exclusive) {
    reshape(job, shapes_, [](JobShape& shape) { shape.exclusive = true; });
  }
  if (own.reserves_memory.value_or(usual.reserves_memory.value_or(true))) {
    if (job.memory_per_core > 0) return;
    const NodeUse& defaults = own.default_memory_per_core || own.default_memory_per_node ? own : usual;
    const auto per_node = static_cast<double>(defaults.default_memory_per_node.value_or(0));
    job.memory_per_core = defaults.default_memory_per_core.value_or(
        per_node > 0 ? static_cast<Bytes>(per_node * fewest_nodes(job, cluster_) / job.cores) : 0);
  } else if (job.memory_per_core > 0) {
    const Demand demand(job, cluster_);
    JobLimits large_enough;
    large_enough.allow_only({demand.classes().begin(), demand.classes().end()}, cluster_.class_count());
    large_enough.confine(job, shapes_);
    job.memory_per_core = 0;
  }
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
