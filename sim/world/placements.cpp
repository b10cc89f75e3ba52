#include <boost/random/uniform_int_distribution.hpp>
#include <list>
#include <numeric>

#include "models/core/random.hpp"
#include "models/planner/node_choice.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

constexpr std::size_t kMostPairsPerJob = 28;  // All pairs of 8 nodes.

/// The mean number of links between two of the nodes. Of many nodes, evenly spaced pairs stand for all.
double mean_hops_between(const Platform& platform, const std::vector<NodeId>& nodes) {
  const std::size_t count = nodes.size();
  const std::size_t pairs = count * (count - 1) / 2;
  const std::size_t samples = std::min(pairs, kMostPairsPerJob);
  double hops = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    // Pair p joins node p mod count to the one that is 1 + p / count further on.
    const std::size_t pair = (2 * sample + 1) * pairs / (2 * samples);
    hops += platform.route(nodes[pair % count], nodes[(pair + 1 + pair / count) % count]).hops;
  }
  return hops / static_cast<double>(samples);
}

/// Takes what the policy granted of each class, on nodes of its own choice.
class ChosenPlacement final : public Placement {
 public:
  /// Without a choice, a job keeps the nodes that the policy named, or gets the lowest.
  ChosenPlacement(Replay& replay, NodeChoice choose) : replay_(replay), choose_(std::move(choose)) {
    for (const Calendar::Entry& entry : replay.machine().calendar().entries()) {
      if (entry.until < kNever) retry_at(entry.until);
    }
  }

  /// A policy that named nodes has to hear that the job went elsewhere, which it does of a late start.
  std::optional<Allocation> choose_at_once(const JobRequest& job, const Allocation& granted) override {
    return granted.nodes.empty() ? choose(job, granted) : std::nullopt;
  }

  void acquire(const RunningJob& job) override {
    waiting_.push_back(job.request->id);
    retry_at(replay_.now());
  }

  void release(const RunningJob& /*job*/) override {
    if (!waiting_.empty()) retry_at(replay_.now());
  }

  void on_network_change() override {
    if (!waiting_.empty()) retry_at(replay_.now());
  }

 private:
  std::optional<Allocation> choose(const JobRequest& job, const Allocation& granted) const {
    const Machine& machine = replay_.machine();
    const bool is_free = !granted.nodes.empty() && machine.allows(job, granted);
    if (!choose_ && is_free) return granted;
    auto chosen = rearrange(machine, job, granted, replay_.now(), choose_ ? choose_ : nodes_that_supply);
    return !chosen && is_free ? granted : chosen;
  }

  /// A job waits here only if a node has failed, closed or been cut off since the policy started it.
  void retry_at(Seconds time) {
    replay_.clock().at(time, [this] {
      waiting_.remove_if(
          [&](JobId job) { return replay_.try_to_place(job, std::bind_front(&ChosenPlacement::choose, this)); });
    });
  }

  Replay& replay_;
  NodeChoice choose_;
  std::list<JobId> waiting_;
};

/// How far apart the nodes of a job were.
class HopMetrics final : public Extension {
 public:
  explicit HopMetrics(World& world) : platform_(world.platform) {}

  void report(Outcome& outcome) override {
    try {
      platform_.prepare_routes();
      outcome.metrics["placement.mean_hops"] = mean_hops(platform_, outcome);
    } catch (const InputError&) {
      outcome.notices.emplace_back("hops are not reported, since some nodes have no route between them");
    }
  }

 private:
  Platform& platform_;
};

NodeChoice random_choice(std::uint64_t seed) {
  return [random = make_random(seed, "placement")](std::span<const int> supply, int need) mutable {
    std::vector<NodeId> nodes = nodes_that_supply(supply, std::numeric_limits<int>::max());
    std::size_t drawn = 0;
    for (; need > 0; need -= supply[nodes[drawn++]]) {
      std::swap(nodes[drawn], nodes[boost::random::uniform_int_distribution(drawn, nodes.size() - 1)(random)]);
    }
    nodes.resize(drawn);
    return nodes;
  };
}

std::unique_ptr<Placement> make_placement(World& world) {
  const RunSpec& spec = world.spec;
  if (spec.placement == "random") return std::make_unique<ChosenPlacement>(world, random_choice(spec.seed));
  if (spec.placement != "compact") return nullptr;
  world.platform.prepare_routes();
  return std::make_unique<ChosenPlacement>(world, CompactChoice(world.platform.layout()));
}

}  // namespace

double mean_hops(const Platform& platform, const Outcome& outcome) {
  std::vector<double> hops;
  std::vector<NodeId> nodes;
  for (const JobRecord& record : outcome.records) {
    if (!record.ran()) continue;
    nodes.clear();
    platform.cluster().for_each_node(outcome.cores(record), [&](NodeId node, int /*cores*/) {
      if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    });
    if (nodes.size() > 1) hops.push_back(mean_hops_between(platform, nodes));
  }
  return std::accumulate(hops.begin(), hops.end(), 0.0) / std::max<double>(1, hops.size());
}

void add_placement(World& world, const World::ProtocolMaker& make_protocol) {
  const RunSpec& spec = world.spec;
  const bool is_direct = spec.placement == "direct";
  if (world.traits.places_jobs) {
    if (is_direct) return;
    return world.workload().notices.push_back(
        fmt::format("--placement {} had no effect on {}, which finds its own nodes", spec.placement, spec.policy));
  }
  std::unique_ptr<Placement> placement = spec.placement == "gradient" ? make_protocol() : make_placement(world);
  if (spec.placement != "gradient" && (!is_direct || world.platform.runs_tasks()))
    world.add(std::make_unique<HopMetrics>(world));
  add_central_scheduler(world);
  if (has_central_costs(world)) {
    placement =
        make_central_costs(world, placement ? std::move(placement) : std::make_unique<ChosenPlacement>(world, nullptr));
  }
  if (placement) world.set_placement(std::move(placement));
}

}  // namespace egret
