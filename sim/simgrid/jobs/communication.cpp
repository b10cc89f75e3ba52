#include <algorithm>
#include <cmath>

#include "models/planner/node_choice.hpp"
#include "sim/platform/description.hpp"
#include "sim/simgrid/jobs/executions.hpp"
#include "sim/world/communication_rules.hpp"

namespace egret {
namespace {

/// Adds one byte for each message of the pattern that passes between two nodes.
void add_pattern(Communication::Pattern pattern, const std::vector<RanksOnNode>& nodes, const Hosts& hosts,
                 Traffic& traffic) {
  const auto send = [&](NodeId from, NodeId to, double bytes) {
    if (from != to) traffic.add(hosts.host(from), hosts.host(to), bytes);
  };
  if (pattern == Communication::Pattern::kRing) {
    for (std::size_t index = 0; index < nodes.size(); ++index)
      send(nodes[index].node, nodes[(index + 1) % nodes.size()].node, 1);
  } else if (pattern == Communication::Pattern::kAllToAll) {
    for (const auto [from, senders] : nodes) {
      for (const auto [to, receivers] : nodes) send(from, to, 1.0 * senders * receivers);
    }
  } else {
    const std::vector<NodeId> ranks = node_of_each_rank(nodes);
    const auto width = static_cast<std::size_t>(std::ceil(std::sqrt(ranks.size())));
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      for (const std::size_t next : {(rank + 1) % width > 0 ? rank + 1 : ranks.size(), rank + width}) {
        if (next >= ranks.size()) continue;
        send(ranks[rank], ranks[next], 1);
        send(ranks[next], ranks[rank], 1);
      }
    }
  }
}

class Messages {
 public:
  Messages(World& world, Activities& activities, CommunicationRules rules)
      : world_(world),
        activities_(activities),
        rules_(std::move(rules)),
        traffic_(activities.traffic()),
        idle_(world.platform.cluster()),
        compact_(world.platform.layout()) {}

  Exchange exchange_of(const JobRequest& job, const Allocation& place, Seconds time) {
    const Communication communication = rules_.of(job);
    ParallelTask task = task_of(job, place, communication.pattern, communication.share * time);
    if (task.empty()) return {time};
    return {(1 - communication.share) * time, activities_.task(std::move(task))};
  }

 private:
  ParallelTask pattern_on(const JobRequest& job, std::span<const NodeShare> shares, Communication::Pattern pattern) {
    if (pattern == Communication::Pattern::kAllToAll && shares.size() > kMostNodesAllToAll) {
      throw InputError("job {} has more than the limit of {} nodes for all-to-all; choose another execution.pattern",
                       quote(world_.workload().job_names[job.id]), kMostNodesAllToAll);
    }
    add_pattern(pattern, ranks_on(shares, job.cores), activities_.hosts(), traffic_);
    return traffic_.take();
  }

  /// Its messages are as large as takes `time` on the most compact nodes of an idle machine. Where those would be one
  /// node, it is that which takes `time` where the job is. It is never quicker than that.
  ParallelTask task_of(const JobRequest& job, const Allocation& place, Communication::Pattern pattern, Seconds time) {
    if (time == 0) return {};
    ParallelTask task = pattern_on(job, place.nodes, pattern);
    if (task.empty()) return {};
    const auto [latency, transfer] =
        compact_times(job, place, pattern).value_or(std::pair(task.latency, task.transfer_time()));
    if (time <= latency) return {};
    task.scale((time - latency) / transfer);
    task.least_time = std::max(0.0, time - std::min(latency, task.latency));
    return task;
  }

  /// The latency and the transfer time of the pattern with one byte a message.
  std::optional<std::pair<Seconds, Seconds>> compact_times(const JobRequest& job, const Allocation& place,
                                                           Communication::Pattern pattern) {
    std::vector<int> cores;
    for (const auto [id, count] : place.grant) cores.insert(cores.end(), {id, count});
    const auto [known, is_new] =
        compact_times_.try_emplace({cores, job.cores, job.memory_per_core, job.shape, pattern});
    if (!is_new) return known->second;
    const ParallelTask task =
        pattern_on(job, rearrange(idle_, job, place, 0, std::cref(compact_)).value_or(place).nodes, pattern);
    if (!task.empty()) known->second = {task.latency, task.transfer_time()};
    return known->second;
  }

  using CompactKey = std::tuple<std::vector<int>, int, Bytes, const JobShape*, Communication::Pattern>;

  World& world_;
  Activities& activities_;
  CommunicationRules rules_;
  Traffic traffic_;
  const Machine idle_;
  CompactChoice compact_;
  std::map<CompactKey, std::optional<std::pair<Seconds, Seconds>>> compact_times_;
};

}  // namespace

Communicator make_communication(World& world, Activities& activities) {
  CommunicationRules rules(world.settings, world.workload());
  if (!CommunicationRules::are_given(world.settings)) return {};
  use_network_settings(world.settings);
  activities.hosts().build_with_routes();
  return std::bind_front(&Messages::exchange_of, std::make_shared<Messages>(world, activities, std::move(rules)));
}

}  // namespace egret
