#include <algorithm>
#include <map>
#include <unordered_map>

#include "models/core/error.hpp"
#include "models/planner/machine.hpp"
#include "sim/run/run.hpp"
#include "sim/slurm/field.hpp"

namespace egret {
namespace {

/// Gives the jobs cores to be drawn on, in the order of their starts. A log names their nodes at best.
class Seating {
 public:
  Seating(const Workload& workload, const Cluster& cluster)
      : workload_(workload), cluster_(cluster), machine_(cluster_) {
    for (NodeId node = 0; node < cluster_.node_count() && workload.node_lists.size() > 0; ++node)
      by_name_.emplace(cluster.node_name(node), node);
  }

  CoreSet seat(const JobRequest& job, Seconds start, Seconds end) {
    for (auto first = seated_.begin(); first != seated_.end() && first->first <= start; first = seated_.erase(first))
      machine_.release(first->second.request, first->second.cores, first->second.place.nodes);

    Seat seat{.request = {.cores = job.cores}};
    if (auto named = on_recorded_nodes(job)) {
      seat.place = std::move(*named);
    } else if (auto shaped = machine_.place(job)) {
      ++unnamed;
      seat = {job, std::move(*shaped)};
    } else {
      seat.request.cores = std::min(job.cores, machine_.free_cores());
      seat.place = any_free_cores(seat.request);
      ++(seat.request.cores < job.cores ? overlapping : unnamed);
    }
    if (seat.request.cores > 0) {
      machine_.name_cores(seat.place, seat.cores);
      machine_.take(seat.request, seat.cores, seat.place.nodes);
    }
    CoreSet cores =
        seat.request.cores < job.cores ? with_busy_cores(seat.cores, job.cores - seat.request.cores) : seat.cores;
    if (seat.request.cores > 0) seated_.emplace(end, std::move(seat));
    return cores;
  }

  std::int64_t unnamed = 0;      ///< Jobs whose nodes the log does not tell.
  std::int64_t overlapping = 0;  ///< Jobs for which too few cores were free.

 private:
  struct Seat {
    JobRequest request;
    Allocation place{};
    CoreSet cores{};
  };

  /// As evenly as their free cores allow.
  std::optional<Allocation> on_recorded_nodes(const JobRequest& job) const {
    const auto list = workload_.recorded_run(job.id).nodes;
    if (!list) return std::nullopt;
    Allocation place;
    for (const std::string& name : hosts_in(workload_.node_lists[*list])) {
      const auto node = by_name_.find(name);
      if (node == by_name_.end()) return std::nullopt;
      place.nodes.push_back({node->second, {.cores = machine_.room(node->second).cores}});
    }
    std::ranges::sort(place.nodes, {}, [](const NodeShare& share) { return std::pair(share.room.cores, share.node); });
    if (std::ranges::adjacent_find(place.nodes, {}, &NodeShare::node) != place.nodes.end()) return std::nullopt;
    int missing = job.cores;
    auto nodes_left = static_cast<int>(place.nodes.size());
    for (NodeShare& share : place.nodes) {
      share.room.cores = std::min(share.room.cores, missing / nodes_left--);
      if (share.room.cores <= 0) return std::nullopt;
      missing -= share.room.cores;
      add_to_grant(place.grant, cluster_.class_of_node(share.node), share.room.cores);
    }
    std::ranges::sort(place.nodes, {}, &NodeShare::node);
    return missing == 0 ? std::optional(std::move(place)) : std::nullopt;
  }

  /// None if the list is malformed, as one that sacct cut short is.
  static std::vector<std::string> hosts_in(std::string_view list) {
    try {
      return expand_hostlist(list);
    } catch (const InputError&) {
      return {};
    }
  }

  Allocation any_free_cores(const JobRequest& plain) const {
    Grant grant;
    int missing = plain.cores;
    for (ClassId id = 0; missing > 0; ++id) {
      const int cores = std::min(missing, machine_.free_cores(id));
      if (cores > 0) add_to_grant(grant, id, cores);
      missing -= cores;
    }
    return grant.empty() ? Allocation() : machine_.place_in(plain, grant).value();
  }

  /// Adds the lowest other cores, as far as the platform has any.
  CoreSet with_busy_cores(const CoreSet& own, int missing) const {
    CoreSet cores;
    CoreId next = 0;
    const auto fill_up_to = [&](CoreId end) {
      for (; missing > 0 && next < end; next = cores.back().end) {
        cores.push_back(
            {next, std::min({end, next + missing, cluster_.class_cores(cluster_.class_of_core(next)).end})});
        missing -= cores.back().size();
      }
    };
    for (const CoreRange& range : own) {
      fill_up_to(range.begin);
      next = cores.emplace_back(range).end;
    }
    fill_up_to(cluster_.core_count());
    return cores;
  }

  const Workload& workload_;
  const Cluster& cluster_;
  Machine machine_;
  std::unordered_map<std::string, NodeId> by_name_;
  std::multimap<Seconds, Seat> seated_;  ///< By end.
};

}  // namespace

Outcome recorded_outcome(const Workload& workload, const Cluster& cluster) {
  Outcome outcome;
  outcome.records.resize(workload.jobs.size());
  std::vector<JobId> order;
  for (const Job& job : workload.jobs) {
    JobRecord& record = outcome.records[job.request.id];
    const Seconds start = workload.recorded_run(job.request.id).start;
    if (start == kNever) {
      record.state = JobState::kRejected;
      outcome.rejected.push_back({std::string(workload.job_names[job.request.id]), job.line, "the log gives no start"});
      continue;
    }
    record = {.start = std::max(workload.from_log_clock(start), job.request.submit),
              .run_time = job.run_time,
              .estimate = static_cast<float>(job.request.limit),
              .attempts = 1,
              .state = JobState::kCompleted};
    order.push_back(job.request.id);
  }
  for (const Dependency& dependency : workload.dependencies) {  // Its wait counts from when the log made it eligible.
    const RecordedRun run = workload.recorded_run(dependency.job);
    if (run.start == kNever || dependency.is_next_attempt || !workload.is_accounting()) continue;
    JobRequest& eligible = outcome.molded.set(workload.jobs[dependency.job].request);
    eligible.submit = std::max(eligible.submit, workload.from_log_clock(run.start - run.wait));
  }
  if (order.empty()) {
    throw InputError(
        "{}: the policy 'recorded' needs the log's own starts or waits, and there are none; they are also dropped by "
        "workload.resample, workload.load and workload.size_scale",
        workload.name);
  }
  std::ranges::stable_sort(
      order, {}, [&](JobId job) { return std::pair(outcome.records[job].start, outcome.records[job].run_time > 0); });

  Seating seating(workload, cluster);
  for (const JobId job : order) {
    JobRecord& record = outcome.records[job];
    const CoreSet cores = seating.seat(workload.jobs[job].request, record.start, record.start + record.run_time);
    record.first_range = static_cast<std::uint32_t>(outcome.ranges.size());
    record.range_count = static_cast<std::uint32_t>(cores.size());
    record.slowest_class = static_cast<std::uint16_t>(cluster.slowest_class(cluster.grant_of(cores)));
    outcome.ranges.insert(outcome.ranges.end(), cores.begin(), cores.end());
  }
  if (seating.unnamed > 0) {
    outcome.notices.push_back(
        fmt::format("jobs shown on the first free cores, since the log does not tell their place on this platform: {}",
                    seating.unnamed));
  }
  if (seating.overlapping > 0) {
    outcome.notices.push_back(
        fmt::format("jobs shown on busy cores, since the log had more running at once than this platform holds: {}",
                    seating.overlapping));
  }
  return outcome;
}

}  // namespace egret
