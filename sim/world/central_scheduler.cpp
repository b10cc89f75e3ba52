#include <algorithm>
#include <deque>

#include "sim/platform/description.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

constexpr const char* kByCentralPolicies = "by a policy with a central queue";

const Parameter<double> kDecisionTime(
    {.name = "scheduler.decision_time",
     .help = "What the central scheduler takes for each job that it starts, one after the other.",
     .unit = "s",
     .fallback = 0,
     .max = 1e6,
     .used_by = kByCentralPolicies});
const Parameter<std::int64_t> kSchedulerMessageSize(
    {.name = "scheduler.message_size",
     .help = "Size of its launches, and of the news of an end, which cross the network. 0: they are instant.",
     .unit = "bytes",
     .fallback = 0,
     .max = 1e12,
     .used_by = kByCentralPolicies});

/// By class: how long a message takes between the first node, where the scheduler runs, and the class's farthest.
std::vector<Seconds> message_times(World& world) {
  Platform& platform = world.platform;
  const Cluster& cluster = platform.cluster();
  const auto bytes = static_cast<double>(world.settings.get(kSchedulerMessageSize));
  std::vector<Seconds> times(cluster.class_count());
  if (bytes == 0) return times;
  use_network_settings(world.settings);
  platform.prepare_routes();
  for (NodeId node = 1; node < cluster.node_count(); ++node) {
    const Route route = platform.route(0, node);
    Seconds& longest = times[cluster.class_of_node(node)];
    longest = std::max(longest, route.latency + bytes / route.bandwidth);
  }
  return times;
}

class CentralScheduler final : public Placement {
 public:
  CentralScheduler(World& world, Placement& inner)
      : world_(world),
        inner_(inner),
        decision_time_(world.settings.get(kDecisionTime)),
        message_times_(message_times(world)),
        heard_at_(message_times_.size(), -kNever) {
    const OutagePlan& outages = world.faults.scheduler;
    if (outages.empty()) return;
    OutageTargets self{"scheduler", 1, [](int /*target*/) { return "scheduler"; },
                       [this](int /*target*/, bool up) { set_up(up); }};
    add_outages(world, outages, std::move(self));
  }

  void acquire(const RunningJob& job) override {
    Seconds known_at = world_.now();
    for (const ClassShare& share : job.grant) known_at = std::max(known_at, heard_at_[share.node_class]);
    undecided_.push_back({&job, known_at});
    if (undecided_.size() == 1) decide_next();
  }

  bool can_be_passed() const override { return inner_.can_be_passed(); }

  std::optional<WaitReason> why_waiting(const JobRequest& /*job*/) const override {
    return is_up_ ? std::nullopt : std::optional(WaitReason{"the central scheduler was down"});
  }

  void release(const RunningJob& job) override {
    for (const ClassShare& share : job.grant)
      heard_at_[share.node_class] = world_.now() + message_times_[share.node_class];
    inner_.release(job);
  }

 private:
  struct Undecided {
    const RunningJob* job;
    Seconds known_at;  ///< That its cores are free.
  };

  /// A decision that an outage cuts short is made again.
  void set_up(bool up) {
    is_up_ = up;
    ++changes_;
    world_.set_deciding(up);
    decide_next();
  }

  void decide_next() {
    if (!is_up_ || undecided_.empty()) return;
    world_.clock().at(std::max(world_.now(), undecided_.front().known_at) + decision_time_, [this, changes = changes_] {
      if (changes == changes_) launch_next();
    });
  }

  void launch_next() {
    const RunningJob* const job = undecided_.front().job;
    undecided_.pop_front();
    Seconds launch = 0;
    for (const ClassShare& share : job->grant) launch = std::max(launch, message_times_[share.node_class]);
    world_.clock().at(world_.now() + launch, [this, job] { inner_.acquire(*job); });
    decide_next();
  }

  World& world_;
  Placement& inner_;
  Seconds decision_time_;
  std::vector<Seconds> message_times_;
  std::vector<Seconds> heard_at_;  ///< By class: when the news of its last end arrives.
  std::deque<Undecided> undecided_;
  bool is_up_ = true;
  std::uint64_t changes_ = 0;  ///< Of is_up_. A decision that began before the last one is void.
};

}  // namespace

bool has_central_costs(const World& world) {
  const Settings& settings = world.settings;
  const bool sends = settings.get(kSchedulerMessageSize) > 0;
  return settings.get(kDecisionTime) > 0 || sends || !world.faults.scheduler.empty();
}

std::unique_ptr<Placement> make_central_scheduler(World& world, std::unique_ptr<Placement> inner) {
  auto central = std::make_unique<CentralScheduler>(world, *inner);
  world.add(std::move(inner));
  return central;
}

}  // namespace egret
