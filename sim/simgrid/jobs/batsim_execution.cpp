#include <algorithm>
#include <unordered_set>

#include "sim/platform/description.hpp"
#include "sim/simgrid/jobs/executions.hpp"
#include "sim/workload/batsim/batsim.hpp"

namespace egret {
namespace {

using Kind = TaskProfile::Kind;

/// SimGrid's default, with which Batsim runs.
constexpr double kTcpWindow = 4'194'304;

/// Walks a profile's sequences, and gives the delays and tasks in them one by one.
class ProfileWalk {
 public:
  explicit ProfileWalk(const TaskProfile& profile) : places_{{&profile}} {}

  const TaskProfile* next() {
    while (!places_.empty()) {
      auto& [profile, given] = places_.back();
      if (profile->kind != Kind::kSequence && given++ == 0) return profile;
      if (given >= profile->repeat * std::ssize(profile->parts)) {
        places_.pop_back();
      } else {
        places_.push_back({profile->parts[given++ % profile->parts.size()]});
      }
    }
    return nullptr;
  }

 private:
  struct Place {
    const TaskProfile* profile;
    std::int64_t given = 0;
  };

  std::vector<Place> places_;
};

class BatsimExecution final : public Execution {
 public:
  BatsimExecution(World& world, Activities& activities)
      : world_(world),
        hosts_(activities.hosts()),
        cluster_(world.cluster),
        profiles_(*world.workload().profiles),
        activities_(activities),
        idle_(cluster_),
        traffic_(activities.traffic(kTcpWindow)) {
    bool sends_between_nodes = false;
    for (const auto& [name, profile] : profiles_.by_name) {
      const bool sends = std::ranges::any_of(profile.bytes, [](double bytes) { return bytes > 0; });
      if (sends && profile.storage.empty()) sends_between_nodes = true;
      if (sends) use_network_settings(world.settings);
      if (!profile.storage.empty()) hosts_.check_storage(profile.storage, profile.destination);
    }
    sends_between_nodes ? hosts_.build_with_routes() : hosts_.build();
  }

  bool admit(JobRequest& job) override {
    const TaskProfiles::Use& use = use_of(job.id);
    if (use.profile->is_plain_delay() || !cluster_.can_ever_run(job)) return true;
    if (use.walltime == job.limit) killed_at_limit_.insert(job.id);  // Any other limit is only an estimate.
    const Seconds limit = killed_at_limit_.contains(job.id) ? job.limit : kNever;
    world_.set_time_alone(job.id, std::min(time_alone(job, *use.profile), limit));
    return true;
  }

  std::optional<Script> script_for(const RunningJob& job) override {
    const JobRequest& truth = world_.as_run(job.request->id);
    const TaskProfile& whole = *use_of(truth.id).profile;
    if (whole.is_plain_delay()) return std::nullopt;
    const auto next = [this, &truth, walk = ProfileWalk(whole),
                       nodes = ranks_on(shares_of(job, cluster_), truth.cores)]() mutable {
      const TaskProfile* const profile = walk.next();
      return profile != nullptr ? std::optional(step_of(truth, *profile, nodes)) : std::nullopt;
    };
    return Script{time_alone(truth, whole), next, killed_at_limit_.contains(truth.id), true,
                  whole.fails ? JobState::kErrored : JobState::kCompleted};
  }

 private:
  /// A parallel task, and what its nodes draw for it: see Activity.
  struct Task {
    ParallelTask work;
    double watts = 0;
    double joules = 0;
  };

  const TaskProfiles::Use& use_of(JobId job) const {
    return profiles_.by_position[world_.workload().jobs[job].line - 1];
  }

  /// On the lowest of the fastest nodes of an empty machine.
  Seconds time_alone(const JobRequest& job, const TaskProfile& profile) {
    if (profile.kind == Kind::kDelay) return profile.delay;
    const auto [known, is_new] = times_alone_.try_emplace({&profile, job.cores});
    if (!is_new) return known->second;
    for (const TaskProfile* part : profile.parts)
      known->second += static_cast<double>(profile.repeat) * time_alone(job, *part);
    if (profile.kind == Kind::kSequence) return known->second;

    if (profile.kind == Kind::kMatrix && job.cores != use_of(job.id).ranks)
      refuse(job.id, "has amounts for each rank, so its size cannot be scaled");
    const std::vector<RanksOnNode> nodes = ranks_on(idle_.place_fastest(job).value().nodes, job.cores);
    Task task;
    add_computations(profile, nodes, job.cores, task);
    auto [latency, time] = sending_times(job, profile, nodes);
    for (const auto& [node, flops] : task.work.computations)
      time = std::max(time, flops / cluster_.classes()[cluster_.class_of_node(node)].speed);
    return known->second = latency + time;
  }

  /// Its latency, and the time that its bytes take. Most jobs have a homogeneous profile of their own, and those of one
  /// size differ only by a factor.
  std::pair<Seconds, Seconds> sending_times(const JobRequest& job, const TaskProfile& profile,
                                            const std::vector<RanksOnNode>& nodes) {
    const auto times_of = [&](const TaskProfile& sent) {
      const ParallelTask task = traffic_of(job, sent, nodes);
      return std::pair(task.latency, std::max(task.least_time, task.transfer_time()));
    };
    if (profile.kind != Kind::kHomogeneous || profile.bytes[0] == 0) return times_of(profile);
    const auto [known, is_new] = all_to_all_times_.try_emplace(job.cores);
    if (is_new) known->second = times_of({.kind = Kind::kHomogeneous, .bytes = {1}});
    return {known->second.first, known->second.second * profile.pair_share(job.cores) * profile.bytes[0]};
  }

  Step step_of(const JobRequest& job, const TaskProfile& profile, const std::vector<RanksOnNode>& nodes) {
    Step step{time_alone(job, profile), profile.delay};
    if (profile.kind == Kind::kDelay) return step;
    Task task{traffic_of(job, profile, nodes)};
    add_computations(profile, nodes, job.cores, task);
    if (task.work.empty()) return step;
    Activity& activity = *step.activities.emplace_back(activities_.task(std::move(task.work)));
    activity.watts = task.watts;
    activity.joules = task.joules;
    return step;
  }

  ParallelTask traffic_of(const JobRequest& job, const TaskProfile& profile, const std::vector<RanksOnNode>& nodes) {
    const bool sends = !profile.bytes.empty() && profile.storage.empty() && std::ranges::max(profile.bytes) > 0;
    if (sends && nodes.size() > kMostNodesAllToAll)
      refuse(job.id, fmt::format("sends between more than the limit of {} nodes", kMostNodesAllToAll));
    if (sends || !profile.storage.empty()) add_traffic(profile, nodes, job.cores);
    return traffic_.take();
  }

  [[noreturn]] void refuse(JobId job, std::string_view problem) const {
    throw InputError("{}: job {} {}", world_.workload().name, quote(world_.workload().job_names[job]), problem);
  }

  void add_traffic(const TaskProfile& profile, const std::vector<RanksOnNode>& nodes, int ranks) {
    if (profile.kind == Kind::kMatrix) return add_matrix(profile.bytes, node_of_each_rank(nodes));
    if (profile.kind == Kind::kStaging) {
      if (profile.storage == profile.destination) return;
      return traffic_.add(hosts_.storage(profile.storage), hosts_.storage(profile.destination), profile.bytes[0]);
    }
    for (const auto [node, count] : nodes) {
      if (profile.kind == Kind::kStorage) {
        const double share = count * profile.rank_share(ranks);
        traffic_.add(hosts_.storage(profile.storage), hosts_.host(node), share * profile.bytes[0]);
        traffic_.add(hosts_.host(node), hosts_.storage(profile.storage), share * profile.bytes[1]);
        continue;
      }
      const double to_each_rank = count * profile.pair_share(ranks) * profile.bytes[0];
      for (const auto [other, others] : nodes) {
        if (other != node) traffic_.add(hosts_.host(node), hosts_.host(other), others * to_each_rank);
      }
    }
  }

  /// Two ranks of one node share its memory. What a rank sends to itself takes the host's loopback, as in Batsim.
  void add_matrix(const std::vector<double>& bytes, const std::vector<NodeId>& nodes) {
    for (std::size_t cell = 0; cell < bytes.size(); ++cell) {
      const std::size_t from = cell / nodes.size();
      const std::size_t to = cell % nodes.size();
      if (bytes[cell] == 0 || (nodes[from] == nodes[to] && (from != to || !hosts_.has_loopback()))) continue;
      traffic_.add(hosts_.host(nodes[from]), hosts_.host(nodes[to]), bytes[cell]);
    }
  }

  void add_computations(const TaskProfile& profile, const std::vector<RanksOnNode>& nodes, int ranks,
                        Task& task) const {
    if (profile.flops.empty()) return;
    std::size_t rank = 0;
    for (const auto [node, count] : nodes) {
      double most = 0;
      double all = 0;
      for (const std::size_t end = rank + count; rank < end; ++rank) {
        const double flops =
            profile.kind == Kind::kMatrix ? profile.flops[rank] : profile.flops[0] * profile.rank_share(ranks);
        most = std::max(most, flops);
        all += flops;
      }
      if (most == 0) continue;
      task.work.computations.push_back({node, most});
      const NodeClass& kind = cluster_.classes()[cluster_.class_of_node(node)];
      const double least_watts = kind.least_working_watts.value_or(kind.idle_watts);
      task.watts += (least_watts - kind.idle_watts) * count / kind.cores;
      task.joules += (kind.busy_watts - least_watts) * all / kind.speed / kind.cores;
    }
  }

  World& world_;
  Hosts& hosts_;
  const Cluster& cluster_;
  const TaskProfiles& profiles_;
  Activities& activities_;
  const Machine idle_;
  std::map<std::pair<const TaskProfile*, int>, Seconds> times_alone_;  ///< By profile and ranks.
  std::map<int, std::pair<Seconds, Seconds>> all_to_all_times_;  ///< By ranks: the latency, and the time for a byte.
  std::unordered_set<JobId> killed_at_limit_;
  Traffic traffic_;
};

}  // namespace

std::unique_ptr<Execution> make_batsim_execution(World& world, Activities& activities) {
  return std::make_unique<BatsimExecution>(world, activities);
}

}  // namespace egret
