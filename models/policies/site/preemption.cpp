#include "models/policies/site/preemption.hpp"

#include <algorithm>

#include "models/policies/site/vacancy.hpp"

namespace egret::slurm {
namespace {

/// How many of the allocation's nodes the job is on.
std::ptrdiff_t overlap(const StartedJob& started, const Allocation& allocation, const Cluster& cluster) {
  return std::ranges::count_if(shares_of(*started.running, cluster), [&](const NodeShare& share) {
    return std::ranges::binary_search(allocation.nodes, share.node, {}, &NodeShare::node);
  });
}

}  // namespace

Preemption::Mode Preemption::mode_in(std::string_view partition_or_qos) const {
  const auto own = config_.modes.find(partition_or_qos);
  const Mode mode = own != config_.modes.end() ? own->second : config_.mode;
  return mode == Mode::kRequeue && !config_.can_requeue ? Mode::kCancel : mode;
}

Preemption::Mode Preemption::mode_of(const Candidate& job) const {
  return mode_in(is_by_qos() ? job.shape().qos : job.partition->name());
}

Seconds Preemption::grace_time(const Candidate& job) const {
  if (mode_of(job) == Mode::kSuspend) return 0;
  if (is_by_qos()) return job.qos != nullptr ? job.qos->grace_time : 0;
  return job.partition->rule != nullptr ? job.partition->rule->grace_time : 0;
}

bool Preemption::can_preempt_any(const Candidate& job) const {
  if (config_.type == SchedulerConfig::PreemptType::kNone) return false;
  if (is_by_qos()) return job.qos != nullptr && !job.qos->preempts.empty();
  return std::ranges::any_of(site_.queues, [&](const QueueRule& queue) {
    return queue.priority_tier < job.partition->tier && mode_in(queue.name) != Mode::kOff;
  });
}

bool Preemption::outranks(const Candidate& job, const Candidate& other) const {
  if (!job.can_preempt) return false;
  if (!is_by_qos()) return job.partition->tier > other.partition->tier;
  // Slurm refuses QOS that preempt each other, which would do so for ever.
  return job.qos != other.qos && std::ranges::count(job.qos->preempts, other.shape().qos) > 0;
}

bool Preemption::can_preempt(const Candidate& job, const StartedJob& started, Seconds now) const {
  return outranks(job, started.as_started) && mode_of(started.as_started) != Mode::kOff &&
         !started.running->cores.empty() && now - started.running->start >= config_.exempt_time;
}

/// Those that are leaving anyway come first, then the least important, then the smallest.
std::vector<const Lease*> Preemption::preemptable(const Candidate& job, const NodeSet& nodes,
                                                  const Occupancy& occupancy, Seconds now) const {
  std::vector<const Lease*> leases;
  for (const Lease& lease : occupancy.leases()) {
    if (lease.is_on_any(nodes) && can_preempt(job, *lease.started, now)) leases.push_back(&lease);
  }
  std::ranges::sort(leases, {}, [&](const Lease* lease) {
    const StartedJob* const started = lease->started.get();
    const Candidate& own = started->as_started;
    const std::int64_t importance = !is_by_qos() ? own.partition->tier : own.qos != nullptr ? own.qos->priority : 0;
    return std::tuple(started->leaves_at, config_.youngest_first ? -started->running->start : 0, importance,
                      occupancy.cluster().nodes_of(started->running->cores), own.submission.time, own.job->id);
  });
  return leases;
}

/// Slurm removes jobs in turn until there is room. To stop fewer, it then starts again with the last one, and with the
/// others by how many of the chosen nodes they are on.
std::vector<StartedJob*> Preemption::victims(const Candidate& job, const NodeSet& nodes, const Occupancy& occupancy,
                                             Seconds now) const {
  std::vector<const Lease*> leases = preemptable(job, nodes, occupancy, now);
  Vacancy vacancy(occupancy);
  for (int round = 0; !leases.empty(); ++round) {
    vacancy.begin(job.kind->demand, nodes);
    const auto last = std::ranges::find_if(leases, [&](const Lease* lease) {
      vacancy.remove(*lease, suspends(*lease));
      return vacancy.has_room();
    });
    if (last == leases.end()) break;
    const Allocation place = allocation_on(job.kind->demand, vacancy.choose());
    if (round > config_.reorders || last == leases.begin()) {
      std::vector<StartedJob*> chosen;
      for (const Lease* lease : std::span(leases.begin(), last + 1)) {
        if (overlap(*lease->started, place, occupancy.cluster()) > 0) chosen.push_back(lease->started.get());
      }
      return chosen;
    }
    std::rotate(leases.begin(), last, last + 1);
    if (config_.keeps_order) continue;
    std::ranges::stable_sort(leases.begin() + 1, last + 1, std::greater(),
                             [&](const Lease* lease) { return overlap(*lease->started, place, occupancy.cluster()); });
  }
  return {};
}

}  // namespace egret::slurm
