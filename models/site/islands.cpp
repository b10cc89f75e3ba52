#include "models/site/islands.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace egret {
namespace {

/// Whether a job that names no QOS could get this one.
bool may_be_default(const Site& site, const std::string& qos) {
  const auto gives = [&](const auto& entry) {
    const Association& own = entry.second;
    return own.default_qos == qos || std::ranges::count(own.qos, qos) + std::ranges::count(own.qos, '+' + qos) > 0;
  };
  return qos == "normal" || std::ranges::any_of(site.accounts, [&](const auto& account) {
           return gives(account) || std::ranges::any_of(account.second.members, gives);
         });
}

}  // namespace

std::vector<int> find_islands(const Site& site, const Cluster& cluster, const std::set<std::string_view>& named_qos,
                              const std::set<std::string_view>& listed) {
  std::vector<int> islands(cluster.class_count());
  if (site.queues.empty() || site.limits_users()) return islands;

  boost::disjoint_sets_with_storage<> sets(cluster.class_count());
  const auto join = [&](const std::vector<const QueueRule*>& queues) {
    std::optional<ClassId> first;
    for (ClassId id = 0; id < cluster.class_count(); ++id) {
      if (std::ranges::none_of(queues, [&](const QueueRule* queue) { return queue->limits.allows(id); })) continue;
      first = first.value_or(id);
      sets.union_set(*first, id);
    }
  };
  for (const QueueRule& queue : site.queues) join({&queue});
  for (const std::string_view names : listed) join(site.queues_named(names));
  for (const auto& [name, qos] : site.qos) {
    if (!qos.can_hold_jobs()) continue;
    const bool is_anywhere = may_be_default(site, name);
    std::vector<const QueueRule*> queues;
    for (const QueueRule& queue : site.queues) {
      if (is_anywhere || queue.qos == name || (named_qos.contains(name) && queue.is_open_to(name)))
        queues.push_back(&queue);
    }
    join(queues);
  }

  std::map<std::size_t, int> numbers;
  for (ClassId id = 0; id < cluster.class_count(); ++id)
    islands[id] = numbers.try_emplace(sets.find_set(id), numbers.size()).first->second;
  return islands;
}

}  // namespace egret
