#include <algorithm>
#include <deque>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "models/core/slices.hpp"
#include "models/replay/job_groups.hpp"

namespace egret {
namespace {

bool has_same_slices(const JobRequest& part, const JobRequest& other) {
  const std::int64_t nodes = part.shape_or_plain().nodes;
  const std::int64_t other_nodes = other.shape_or_plain().nodes;
  return nodes > 0 && part.cores * other_nodes == other.cores * nodes &&
         part.gpus() * other_nodes == other.gpus() * nodes;
}

/// Whether they may use the same nodes, and spread their GPUs alike.
bool are_alike(const JobRequest& part, const JobRequest& other) {
  const auto kind_of = [](const JobRequest& job) {
    JobShape shape = job.shape_or_plain();
    shape.nodes = shape.gpus = 0;
    return shape;
  };
  return kind_of(part) == kind_of(other) && part.shape_or_plain().slices.empty() &&
         (part.gpus() + other.gpus() == 0 || has_same_slices(part, other));
}

void add_counted(std::vector<Counted>& all, const Counted& more) {
  const auto known = std::ranges::find(all, more.name, &Counted::name);
  (known != all.end() ? *known : all.emplace_back(Counted{more.name, 0})).count += more.count;
}

/// What the part takes of each of its nodes, and where they may be.
Slices slices_of(const JobRequest& part, const Cluster& cluster) {
  const int nodes = std::max(1, fewest_nodes(part, cluster));
  const auto each = [&](auto total) { return (total + nodes - 1) / nodes; };
  Slices slices{nodes, each(part.cores), each(part.gpus()), each(part.cores * part.memory_per_core)};
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    if (cluster.suits(part, id)) slices.classes.push_back(id);
  }
  return slices;
}

class JointStart final : public Extension {
 public:
  explicit JointStart(Replay& replay) : replay_(replay), workload_(replay.workload()) {
    for (const std::vector<JobId>& parts : workload_.joint_jobs) {
      Joint& joint = joints_.emplace_back();
      // The longest part stands for all, so that the cores are held until the last is done.
      joint.leader = std::ranges::max(parts, {}, [&](JobId part) { return workload_.jobs[part].run_time; });
      for (const JobId part : parts) {
        joint.parts.push_back(workload_.jobs[part].request);
        joint_of_[part] = &joint;
      }
    }
  }

  bool admit(JobRequest& job) override {
    const auto found = joint_of_.find(job.id);
    if (found == joint_of_.end()) return true;
    Joint& joint = *found->second;
    if (!joint.whole) join(joint);
    if (joint.is_parted) return true;
    if (job.id == joint.leader && joint.refusal) replay_.reject(job.id, *joint.refusal);
    if (job.id == joint.leader) {
      if (joint.refusal) return false;
      const Seconds submit = job.submit;
      job = *joint.whole;
      job.submit = submit;
      return true;
    }
    joint.waiting.push_back(job.id);
    follow_leader(joint);
    return false;
  }

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view reason) override {
    const auto found = joint_of_.find(job.id);
    if (found == joint_of_.end() || found->second->leader != job.id || !is_last_event(event)) return;
    found->second->end = reason;
    follow_leader(*found->second);
  }

  void report(Outcome& outcome) override {
    for (const Joint& joint : joints_) {
      if (!joint.is_parted && outcome.records[joint.leader].ran()) divide(joint, outcome);
    }
    if (const auto parted = std::ranges::count(joints_, true, &Joint::is_parted); parted > 0) {
      outcome.notices.push_back(
          fmt::format("the parts of {} heterogeneous jobs start each by itself, since they differ in "
                      "their generic resources or need more than {} kinds of node",
                      parted, Demand::kSizes));
    }
  }

 private:
  struct Joint {
    JobId leader = 0;
    std::vector<JobRequest> parts;
    std::vector<JobId> waiting;      ///< The other parts that have arrived, and are not done.
    std::optional<std::string> end;  ///< Set when the leader is done: why, if it was refused.
    std::optional<JobRequest> whole;
    std::optional<std::string> refusal;
    bool is_parted = false;  ///< No one request can stand for them.
  };

  void join(Joint& joint) {
    const auto leader = std::ranges::find(joint.parts, joint.leader, &JobRequest::id);
    const auto all = [&](auto test) {
      return std::ranges::all_of(joint.parts, [&](const JobRequest& part) { return test(part, *leader); });
    };
    const bool are_even = all(has_same_slices);
    const bool has_node_counts =
        all([](const JobRequest& part, const JobRequest& /*leader*/) { return part.binds_nodes(); });
    const bool needs_slices = !all(are_alike) || (has_node_counts && !are_even);
    for (JobRequest& part : joint.parts) {
      if (needs_slices && !joint.refusal) joint.refusal = replay_.complete(part);
    }

    JobRequest& whole = joint.whole.emplace(*leader);
    JobShape shape = whole.shape_or_plain();
    double memory = 0;
    whole.cores = shape.nodes = shape.gpus = 0;
    shape.counted.clear();
    for (const JobRequest& part : joint.parts) {
      whole.cores += part.cores;
      whole.limit = std::max(whole.limit, part.limit);
      memory += static_cast<double>(part.memory_per_core) * part.cores;
      shape.nodes += are_even ? part.shape_or_plain().nodes : 0;
      shape.gpus += part.gpus();
      for (const Counted& more : part.shape_or_plain().counted) add_counted(shape.counted, more);
    }
    whole.memory_per_core = static_cast<Bytes>(memory / whole.cores);
    if (needs_slices && !joint.refusal) joint.is_parted = !give_slices(whole, shape, joint.parts);
    whole.shape = workload_.shapes.add(shape);
  }

  bool give_slices(JobRequest& whole, JobShape& shape, const std::vector<JobRequest>& parts) const {
    const Cluster& cluster = replay_.machine().cluster();
    std::vector<Slices> slices;
    std::set<int> classes;
    std::set<std::string> gpu_types;
    shape.nodes = 0;
    for (const JobRequest& part : parts) {
      const Slices& own = slices.emplace_back(slices_of(part, cluster));
      classes.insert(own.classes.begin(), own.classes.end());
      shape.nodes += own.nodes;
      if (part.gpus() > 0) gpu_types.insert(part.shape->gpu_type);
    }
    const auto arranged = arrange_slices(std::move(slices), whole, cluster);
    if (!arranged || std::ranges::any_of(shape.counted, &Counted::is_on_nodes)) return false;
    whole.allowed_classes = kAnyClass;
    shape.slices = *arranged;
    shape.classes.assign(classes.begin(), classes.end());
    shape.features.clear();
    shape.gpu_type = gpu_types.size() == 1 ? *gpu_types.begin() : "";
    return shape.is_joint = true;
  }

  void follow_leader(Joint& joint) {
    if (!joint.end) return;
    const JobState state = replay_.outcome().records[joint.leader].state;
    for (const JobId part : std::exchange(joint.waiting, {})) {
      if (state == JobState::kRejected) {
        replay_.reject(part, *joint.end);
      } else {
        replay_.retire(part, state);
      }
    }
  }

  /// The part with the least choice first takes the smallest nodes that suit it.
  std::vector<CoreSet> divide_nodes(const Joint& joint, std::span<const CoreRange> held) const {
    const Cluster& cluster = replay_.machine().cluster();
    std::map<NodeId, CoreSet> nodes;
    for (CoreRange range : held) {
      cluster.for_each_node(std::array{range}, [&](NodeId node, int cores) {
        nodes[node].push_back({range.begin, range.begin + cores});
        range.begin += cores;
      });
    }
    const auto wanted = map_to_vector(joint.parts, [&](const JobRequest& part) { return slices_of(part, cluster); });
    std::vector<std::size_t> order(wanted.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t part) {
      return std::tuple(-wanted[part].gpus, wanted[part].classes.size(), -wanted[part].cores);
    });
    std::vector<CoreSet> divided(wanted.size());
    for (const std::size_t part : order) {
      for (int missing = wanted[part].nodes; missing > 0 && !nodes.empty(); --missing) {
        const auto best = std::ranges::min_element(nodes, {}, [&](const auto& entry) {
          const ClassId id = cluster.class_of_node(entry.first);
          const int cores = cluster.grant_of(entry.second)[0].cores;
          const bool suits = std::ranges::binary_search(wanted[part].classes, id) &&
                             cluster.classes()[id].accelerators >= wanted[part].gpus;
          return std::tuple(!suits, cores < wanted[part].cores, cores);
        });
        divided[part].insert(divided[part].end(), best->second.begin(), best->second.end());
        nodes.erase(best);
      }
      std::ranges::sort(divided[part], {}, &CoreRange::begin);
    }
    return divided;
  }

  /// Each part gets its share of the cores in turn, and the last also those that an exclusive job left idle.
  static std::vector<CoreSet> divide_cores(const Joint& joint, std::span<const CoreRange> held) {
    std::deque<CoreRange> left(held.begin(), held.end());
    return map_to_vector(joint.parts, [&](const JobRequest& part) {
      CoreSet own;
      const bool is_last = part.id == joint.parts.back().id;
      for (int missing = part.cores; !left.empty() && (missing > 0 || is_last);) {
        const int taken = is_last ? left.front().size() : std::min(missing, left.front().size());
        own.push_back({left.front().begin, left.front().begin + taken});
        missing -= taken;
        left.front().begin += taken;
        if (left.front().begin == left.front().end) left.pop_front();
      }
      return own;
    });
  }

  void divide(const Joint& joint, Outcome& outcome) const {
    const JobRecord whole = outcome.records[joint.leader];
    const std::vector<CoreSet> cores = joint.whole->shape->is_joint ? divide_nodes(joint, outcome.cores(whole))
                                                                    : divide_cores(joint, outcome.cores(whole));
    for (std::size_t index = 0; index < cores.size(); ++index) {
      JobRequest part = joint.parts[index];
      JobRecord& record = outcome.records[part.id] = whole;
      const Seconds own = replay_.machine().cluster().duration(workload_.jobs[part.id].run_time, whole.slowest_class);
      record.run_time = std::min(own, whole.run_time);
      record.first_range = static_cast<std::uint32_t>(outcome.ranges.size());
      record.range_count = static_cast<std::uint32_t>(cores[index].size());
      for (const CoreRange& range : cores[index]) outcome.ranges.push_back(range);
      part.submit = workload_.jobs[joint.leader].request.submit;
      outcome.molded.set(part);
    }
  }

  Replay& replay_;
  Workload& workload_;
  std::deque<Joint> joints_;
  std::unordered_map<JobId, Joint*> joint_of_;
};

}  // namespace

std::unique_ptr<Extension> make_joint_start(Replay& replay) { return std::make_unique<JointStart>(replay); }

}  // namespace egret
