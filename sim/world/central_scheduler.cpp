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

const Parameter<double> kFailover(
    {.name = "scheduler.failover",
     .help = "How long a standby on another node takes to replace a central scheduler whose node is dead or cut off.",
     .unit = "s",
     .fallback = 120,
     .max = 1e9,
     .used_by = "by a policy with a central queue, where nodes or links fail"});

/// Follows where the scheduler is, whether it is up, and which nodes it can reach.
class CentralScheduler final : public Extension {
 public:
  /// With no failover, it has a machine of its own.
  CentralScheduler(World& world, std::optional<Seconds> failover)
      : world_(world), network_(world.network), failover_(failover) {
    if (world.faults.scheduler.empty()) return;
    const auto set_working = [this](int /*target*/, bool works) {
      works_ = works;
      world_.network_changed();
    };
    add_outages(world, world.faults.scheduler,
                {"scheduler", 1, [](int /*target*/) { return "scheduler"; }, set_working});
  }

  void on_network_change() override {
    const int side = failover_ ? network_.side_of(world_.scheduler_node) : 0;
    world_.set_deciding(works_ && side != Network::kNoSide);
    if (!failover_) return;
    for (NodeId node = 0; node < world_.cluster.node_count(); ++node) {
      const int own = network_.side_of(node);
      if (own != Network::kNoSide && side != Network::kNoSide) world_.set_withheld(node, own != side);
    }
    if (network_.nodes_on(side) == network_.nodes_on(largest_side())) {
      takeover_at_ = kNever;
    } else if (takeover_at_ == kNever) {
      world_.clock().at(takeover_at_ = world_.last_outage_change + *failover_, [this] { take_over(); });
    }
  }

  std::optional<WaitReason> why_waiting(const JobRequest& job) const override {
    if (world_.is_deciding() || world_.outcome().records[job.id].state == JobState::kPending) return std::nullopt;
    if (!works_) return WaitReason{"the central scheduler was down"};
    return WaitReason{fmt::format("the central scheduler was down with its node {}, until a standby took over",
                                  quote(world_.cluster.node_name(world_.scheduler_node)))};
  }

  void report(Outcome& outcome) override {
    if (failover_) outcome.metrics["failures.failovers"] = failovers_;
  }
  bool amends_jobs() const override { return false; }

 private:
  /// Only one side may have a scheduler, or a job could start twice.
  int largest_side() const {
    int largest = Network::kNoSide;
    for (int side = 0; side < network_.side_count(); ++side) {
      if (network_.nodes_on(side) > network_.nodes_on(largest)) largest = side;
    }
    return largest;
  }

  void take_over() {
    if (world_.now() < takeover_at_) return;
    const int side = largest_side();
    for (world_.scheduler_node = 0; network_.side_of(world_.scheduler_node) != side;) ++world_.scheduler_node;
    ++failovers_;
    world_.network_changed();
  }

  World& world_;
  Network& network_;
  std::optional<Seconds> failover_;
  bool works_ = true;  ///< No failure of its own holds it down, and its standbys with it.
  Seconds takeover_at_ = kNever;
  std::int64_t failovers_ = 0;
};

class CentralCosts final : public Placement {
 public:
  CentralCosts(World& world, Placement& inner)
      : world_(world),
        inner_(inner),
        decision_time_(world.settings.get(kDecisionTime)),
        message_bytes_(static_cast<double>(world.settings.get(kSchedulerMessageSize))),
        heard_at_(world.cluster.class_count(), -kNever) {
    if (message_bytes_ == 0) return;
    use_network_settings(world.settings);
    world.platform.prepare_routes();
  }

  void acquire(const RunningJob& job) override {
    Seconds known_at = world_.now();
    for (const ClassShare& share : job.grant) known_at = std::max(known_at, heard_at_[share.node_class]);
    undecided_.push_back({&job, known_at});
    if (undecided_.size() == 1) decide_next();
  }

  bool can_be_passed() const override { return inner_.can_be_passed(); }

  /// A decision that an outage cuts short is made again.
  void on_network_change() override {
    message_times_.clear();
    if (std::exchange(is_up_, world_.is_deciding()) == world_.is_deciding()) return;
    ++changes_;
    decide_next();
  }

  void release(const RunningJob& job) override {
    for (const ClassShare& share : job.grant)
      heard_at_[share.node_class] = world_.now() + message_time(share.node_class);
    inner_.release(job);
  }

 private:
  struct Undecided {
    const RunningJob* job;
    Seconds known_at;  ///< That its cores are free.
  };

  /// How long a message takes between the scheduler and the farthest node of the class that it can reach.
  Seconds message_time(ClassId node_class) {
    if (message_bytes_ == 0) return 0;
    if (!message_times_.empty()) return message_times_[node_class];
    message_times_.resize(world_.cluster.class_count());
    Network& network = world_.network;
    for (NodeId node = 0, own = world_.scheduler_node; node < world_.cluster.node_count(); ++node) {
      if (!network.can_reach(own, node)) continue;
      const Route route = network.route(own, node, network.path(own, node));
      Seconds& longest = message_times_[world_.cluster.class_of_node(node)];
      longest = std::max(longest, route.latency + message_bytes_ / route.bandwidth);
    }
    return message_times_[node_class];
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
    for (const ClassShare& share : job->grant) launch = std::max(launch, message_time(share.node_class));
    world_.clock().at(world_.now() + launch, [this, job] { inner_.acquire(*job); });
    decide_next();
  }

  World& world_;
  Placement& inner_;
  Seconds decision_time_;
  double message_bytes_;
  std::vector<Seconds> message_times_;  ///< By class. Empty after the network has changed.
  std::vector<Seconds> heard_at_;       ///< By class: when the news of its last end arrives.
  std::deque<Undecided> undecided_;
  bool is_up_ = true;
  std::uint64_t changes_ = 0;  ///< Of is_up_. A decision that began before the last one is void.
};

}  // namespace

void add_central_scheduler(World& world) {
  const Settings& settings = world.settings;
  // A run that says nothing of the network is taken to have a head node, as a real site does.
  const bool is_on_a_node =
      world.network.can_fail() && (settings.get(kSchedulerMessageSize) > 0 || !world.faults.links.empty() ||
                                   world.runs_protocol() || settings.given().contains(kFailover.name()));
  if (is_on_a_node || !world.faults.scheduler.empty())
    world.emplace<CentralScheduler>(is_on_a_node ? std::optional(settings.get(kFailover)) : std::nullopt);
}

bool has_central_costs(const World& world) {
  const bool sends = world.settings.get(kSchedulerMessageSize) > 0;
  return world.settings.get(kDecisionTime) > 0 || sends;
}

std::unique_ptr<Placement> make_central_costs(World& world, std::unique_ptr<Placement> inner) {
  auto central = std::make_unique<CentralCosts>(world, *inner);
  world.add(std::move(inner));
  return central;
}

}  // namespace egret
