#include "models/policies/site/running_limits.hpp"

#include <fmt/format.h>

#include <utility>

namespace egret::slurm {
namespace {

/// `nodes_in` gives what the job would add to a quota's nodes.
template <class Count>
std::optional<RunningLimits::Obstacle> first_obstacle(const Candidate& job, Count nodes_in) {
  Usage usage = job.usage;
  for (const Quota& quota : *job.quotas) {
    usage.nodes = quota.limits_nodes() ? nodes_in(quota) : 0;
    if (const auto name = quota.obstacle(usage)) return RunningLimits::Obstacle{&quota, *name};
  }
  return std::nullopt;
}

std::optional<RunningLimits::Obstacle> obstacle_at(const Candidate& job, const Allocation& place) {
  return first_obstacle(job, [&](const Quota& quota) {
    return std::ranges::count_if(place.nodes,
                                 [&](const NodeShare& share) { return !quota.use->jobs_on.contains(share.node); });
  });
}

int most_nodes(const Candidate& job) {
  return job.kind->demand.nodes() > 0 ? job.kind->demand.nodes() : job.job->cores;
}

bool fits_anywhere(const Candidate& job) {
  return !first_obstacle(job, [&](const Quota& /*quota*/) { return most_nodes(job); });
}

/// First on the nodes that count already, and then on the roomiest.
std::optional<Allocation> place_on_few_nodes(const Candidate& job, const Machine& machine) {
  const Demand& demand = job.kind->demand;
  return demand.first_of_zones([&](Demand::Zone zone) {
    const Seconds until = machine.cluster().end_time(machine.now(), job.job->limit, machine.cluster().slowest_of(zone));
    std::vector<std::tuple<std::ptrdiff_t, int, NodeId, ClassId>> order;
    for (const ClassId id : zone) {
      machine.for_each_room(demand, id, until, [&](NodeId node, const Room& free) {
        const auto is_new = [&](const Quota& quota) {
          return quota.limits_nodes() && !quota.use->jobs_on.contains(node);
        };
        if ((*job.kind->nodes)[node])
          order.emplace_back(std::ranges::count_if(*job.quotas, is_new), -demand.supply(id, free)[0], node, id);
        return false;
      });
    }
    std::ranges::sort(order);
    NodePicker picker(demand);
    for (const auto& [added, supply, node, id] : order) picker.offer(node, id, machine.room(node));
    return picker.finish();
  });
}

}  // namespace

std::optional<RunningLimits::Obstacle> RunningLimits::against(const Candidate& job, const Machine& machine,
                                                              bool can_pin) {
  if (job.is_charged || fits_anywhere(job)) return std::nullopt;
  if (const auto other = first_obstacle(job, [](const Quota& /*quota*/) { return 0; })) return other;
  if (const auto place = can_pin ? place_on_few_nodes(job, machine) : std::nullopt) return obstacle_at(job, *place);
  return first_obstacle(job, [&](const Quota& /*quota*/) { return job.usage.nodes; });
}

std::optional<Allocation> RunningLimits::confine(const Candidate& job, const Allocation& wanted,
                                                 const Machine& machine) {
  if (fits_anywhere(job)) return std::nullopt;
  return !wanted.nodes.empty() && !obstacle_at(job, wanted) ? wanted : place_on_few_nodes(job, machine);
}

void RunningLimits::charge(const Candidate& job, std::span<const NodeId> nodes, int sign) {
  for (const Quota& quota : *job.quotas) quota.charge(job.usage, nodes, sign);
}

void RunningLimits::charge(StartedJob& job, const Cluster& cluster) {
  job.counted_nodes.clear();
  job.as_started.usage.nodes = most_nodes(job.as_started);  // It counts only until its nodes are known.
  if (!job.running->cores.empty() && std::ranges::any_of(*job.as_started.quotas, &Quota::limits_nodes))
    for_each_share(*job.running, cluster, [&](const NodeShare& share) { job.counted_nodes.push_back(share.node); });
  charge(job.as_started, job.counted_nodes, 1);
}

void RunningLimits::on_wait(const Candidate& job) {
  if (log_ == nullptr || !job.is_limited()) return;
  Alike& alike = waiting_[{job.quotas, job.kind}];
  alike.jobs[job.job->id] = &job;
  if (!logged_.contains(job.job->id)) alike.unlogged.insert(job.job->id);
}

void RunningLimits::on_leave(const Candidate& job) {
  const auto alike = waiting_.find({job.quotas, job.kind});
  if (alike == waiting_.end()) return;
  alike->second.jobs.erase(job.job->id);
  alike->second.unlogged.erase(job.job->id);
  if (alike->second.jobs.empty()) waiting_.erase(alike);
}

void RunningLimits::log_holds(const Machine& machine, bool can_pin, Seconds now) {
  if (log_ == nullptr) return;
  log_->time += static_cast<double>(std::exchange(held_, 0)) * (now - std::exchange(since_, now));
  std::map<JobId, Obstacle> newly_held;
  for (auto& [key, alike] : waiting_) {
    const auto obstacle = against(*alike.jobs.begin()->second, machine, can_pin);
    if (!obstacle) continue;
    held_ += alike.jobs.size();
    for (const JobId job : std::exchange(alike.unlogged, {})) newly_held.emplace(job, *obstacle);
  }
  for (const auto& [job, obstacle] : newly_held) {
    logged_.insert(job);
    ++log_->jobs;
    if (!log_->listener) continue;
    log_->listener(job, fmt::format("until running jobs of this {} have ended{}", obstacle.quota->owner(),
                                    names_limits_ ? fmt::format(" ({})", obstacle.name) : ""));
  }
}

}  // namespace egret::slurm
