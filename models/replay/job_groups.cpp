#include "models/replay/job_groups.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

namespace egret {
namespace {

class ArrayThrottle final : public Extension {
 public:
  explicit ArrayThrottle(Replay& replay) : replay_(replay) {
    for (const JobArray& array : replay.workload().arrays) {
      Array& state = arrays_.emplace_back(Array{array.most_active});
      for (const JobId task : array.tasks) array_of_[task] = &state;
    }
  }

  bool admit(JobRequest& job) override {
    const auto found = array_of_.find(job.id);
    if (found == array_of_.end()) return true;
    Array& array = *found->second;
    if (array.free_places == 0) {
      array.held.push_back(job.id);
      return false;
    }
    --array.free_places;
    return true;
  }

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) override {
    const auto found = array_of_.find(job.id);
    if (found == array_of_.end() || !is_last_event(event)) return;
    Array& array = *found->second;
    ++array.free_places;
    // A released task may be refused at once, which comes back here: an array of such tasks must not nest the calls.
    if (std::exchange(array.is_releasing, true)) return;
    for (; array.free_places > 0 && !array.held.empty(); array.held.pop_front()) {
      --array.free_places;
      replay_.enqueue(array.held.front(), *this);
    }
    array.is_releasing = false;
  }

  std::optional<WaitReason> why_waiting(const JobRequest& job) const override {
    const auto found = array_of_.find(job.id);
    if (found == array_of_.end() || std::ranges::count(found->second->held, job.id) == 0) return std::nullopt;
    return WaitReason{"its array had as many active tasks as it allows"};
  }

 private:
  struct Array {
    int free_places;
    std::deque<JobId> held{};
    bool is_releasing = false;
  };

  Replay& replay_;
  std::deque<Array> arrays_;
  std::unordered_map<JobId, Array*> array_of_;
};

bool has_same_slices(const JobRequest& part, const JobRequest& other) {
  const std::int64_t nodes = part.shape_or_plain().nodes;
  const std::int64_t other_nodes = other.shape_or_plain().nodes;
  return nodes > 0 && part.cores * other_nodes == other.cores * nodes &&
         part.gpus() * other_nodes == other.gpus() * nodes;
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
    if (job.id == joint.leader) {
      join(job, joint.parts);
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
      if (outcome.records[joint.leader].ran()) divide(joint, outcome);
    }
  }

 private:
  struct Joint {
    JobId leader = 0;
    std::vector<JobRequest> parts;
    std::vector<JobId> waiting;      ///< The other parts that have arrived, and are not done.
    std::optional<std::string> end;  ///< Set when the leader is done: why, if it was refused.
  };

  void join(JobRequest& whole, const std::vector<JobRequest>& parts) {
    JobShape shape = whole.shape_or_plain();
    const bool keeps_nodes = std::ranges::all_of(parts, [&](const auto& part) { return has_same_slices(part, whole); });
    double memory = 0;
    whole.cores = shape.nodes = shape.gpus = 0;
    for (const JobRequest& part : parts) {
      whole.cores += part.cores;
      whole.limit = std::max(whole.limit, part.limit);
      memory += static_cast<double>(part.memory_per_core) * part.cores;
      shape.nodes += keeps_nodes ? part.shape_or_plain().nodes : 0;
      shape.gpus += part.gpus();
    }
    whole.memory_per_core = static_cast<Bytes>(memory / whole.cores);
    whole.shape = workload_.shapes.add(shape);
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

  /// Each part gets its share of the cores in turn, and the last also those that an exclusive job left idle.
  void divide(const Joint& joint, Outcome& outcome) const {
    const JobRecord whole = outcome.records[joint.leader];
    const std::span<const CoreRange> held = outcome.cores(whole);
    std::deque<CoreRange> left(held.begin(), held.end());
    for (JobRequest part : joint.parts) {
      JobRecord& record = outcome.records[part.id] = whole;
      const Seconds own = replay_.machine().cluster().duration(workload_.jobs[part.id].run_time, whole.slowest_class);
      record.run_time = std::min(own, whole.run_time);
      record.first_range = static_cast<std::uint32_t>(outcome.ranges.size());
      const bool is_last = part.id == joint.parts.back().id;
      for (int missing = part.cores; !left.empty() && (missing > 0 || is_last);) {
        const int taken = is_last ? left.front().size() : std::min(missing, left.front().size());
        outcome.ranges.push_back({left.front().begin, left.front().begin + taken});
        missing -= taken;
        left.front().begin += taken;
        if (left.front().begin == left.front().end) left.pop_front();
      }
      record.range_count = static_cast<std::uint32_t>(outcome.ranges.size()) - record.first_range;
      part.submit = workload_.jobs[joint.leader].request.submit;
      outcome.molded.insert_or_assign(part.id, part);
    }
  }

  Replay& replay_;
  Workload& workload_;
  std::deque<Joint> joints_;
  std::unordered_map<JobId, Joint*> joint_of_;
};

}  // namespace

std::unique_ptr<Extension> make_array_throttle(Replay& replay) { return std::make_unique<ArrayThrottle>(replay); }

std::unique_ptr<Extension> make_joint_start(Replay& replay) { return std::make_unique<JointStart>(replay); }

bool can_be_joined(const JobRequest& part, const JobRequest& other) {
  const auto kind_of = [](const JobRequest& job) {
    JobShape shape = job.shape_or_plain();
    shape.nodes = shape.gpus = 0;
    return shape;
  };
  return kind_of(part) == kind_of(other) && (part.gpus() + other.gpus() == 0 || has_same_slices(part, other));
}

}  // namespace egret
