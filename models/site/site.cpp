#include "models/site/site.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <set>
#include <utility>

namespace egret {
namespace {

template <class Rule>
const Rule* find_by_name(const Site::ByName<Rule>& rules, std::string_view name) {
  const auto found = rules.find(name);
  return found == rules.end() ? nullptr : &found->second;
}

/// The longest chain of QOS that this one preempts. There is no circle.
std::int64_t levels_below(const Site& site, std::string_view name) {
  std::int64_t levels = -1;
  for (std::set<std::string_view> level{name}; !level.empty(); ++levels) {
    for (const std::string_view above : std::exchange(level, {})) {
      const Qos* const qos = site.find_qos(above);
      if (qos == nullptr) continue;
      std::ranges::copy_if(qos->preempts, std::inserter(level, level.end()),
                           [&](const auto& one) { return one != above; });
    }
  }
  return levels;
}

}  // namespace

bool Qos::has_flag(std::string_view flag) const {
  return std::ranges::any_of(flags, [&](const std::string& own) { return boost::iequals(own, flag); });
}

bool QueueRule::is_open_to(std::string_view qos_name) const {
  const auto is_it = [&](const std::string& listed) { return boost::iequals(listed, qos_name); };
  return allow_qos.empty() ? std::ranges::none_of(deny_qos, is_it) : std::ranges::any_of(allow_qos, is_it);
}

const QueueRule* Site::find_queue(std::string_view name) const {
  const auto found = std::ranges::find(queues, name, &QueueRule::name);
  return found == queues.end() ? nullptr : &*found;
}

const Account* Site::find_account(std::string_view name) const { return find_by_name(accounts, name); }
const Qos* Site::find_qos(std::string_view name) const { return find_by_name(qos, name); }

const Member* Site::find_member(std::string_view user, std::string_view account, std::string_view partition) const {
  const Account* const own = find_account(account);
  if (own == nullptr) return nullptr;
  const Member* general = nullptr;
  for (auto [entry, end] = own->members.equal_range(user); entry != end; ++entry) {
    if (entry->second.partition == partition) return &entry->second;
    if (entry->second.partition.empty()) general = &entry->second;
  }
  return general;
}

std::vector<const Association*> Site::associations(std::string_view user, std::string_view account,
                                                   std::string_view partition) const {
  std::vector<const Association*> upwards;
  if (const Member* member = find_member(user, account, partition)) upwards.push_back(member);
  for (const Account* next = find_account(account); next != nullptr;) {
    upwards.push_back(next);
    next = next->parent.empty() ? nullptr : find_account(next->parent);
  }
  return upwards;
}

std::vector<const QueueRule*> Site::queues_named(std::string_view names) const {
  if (const QueueRule* queue = find_queue(names)) return {queue};
  std::vector<std::string> listed;
  boost::split(listed, names, [](char letter) { return letter == ','; });
  std::vector<const QueueRule*> known;
  for (const std::string& name : listed) {
    if (const QueueRule* queue = find_queue(name)) known.push_back(queue);
  }
  return known;
}

std::vector<const QueueRule*> Site::queues_of(const JobRequest& job) const {
  return job.queue && !queue_names.empty() ? queues_named(queue_names[*job.queue]) : std::vector<const QueueRule*>();
}

std::string_view Site::user_of(const JobRequest& job) const {
  return job.user && !user_names.empty() ? std::string_view(user_names[*job.user]) : std::string_view();
}

std::int64_t Site::tier_of(const JobRequest& job, const QueueRule* queue) const {
  constexpr std::int64_t kAboveAnyPartition = std::int64_t{1} << 31;
  const bool is_by_qos = scheduler.preemption.type == SchedulerConfig::PreemptType::kByQos;
  return (is_by_qos ? levels_below(*this, job.shape_or_plain().qos) * kAboveAnyPartition : 0) +
         (queue != nullptr ? queue->priority_tier - 1 : 0);
}

bool Site::limits_users() const {
  const auto user_can = [](const auto& entry) { return entry.second.limits_active_jobs(); };
  const auto member_can = [&](const auto& entry) {
    return user_can(entry) || entry.second.max_jobs_per_user || entry.second.max_submitted_per_user;
  };
  const auto account_can = [&](const auto& entry) {
    return member_can(entry) || std::ranges::any_of(entry.second.members, member_can);
  };
  return !licences.empty() || every_user.limits_active_jobs() || std::ranges::any_of(users, user_can) ||
         std::ranges::any_of(accounts, account_can);
}

bool Site::can_hold_jobs() const {
  return limits_users() || std::ranges::any_of(qos, [](const auto& entry) { return entry.second.can_hold_jobs(); });
}

}  // namespace egret
