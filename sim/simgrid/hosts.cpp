#include "sim/simgrid/hosts.hpp"

#include <csignal>
#include <unordered_map>

#include "models/core/error.hpp"
#include "sim/platform/described_platform.hpp"
#include "sim/simgrid/simgrid_version.hpp"

namespace egret {
namespace {

/// A SimGrid zone that takes its routes from a Topology. Its hosts must be added in the order of their NodeIds.
class TopologyZone final : public simgrid_version::RoutedZone {
 public:
  explicit TopologyZone(const NetworkDescription& network) : RoutedZone("cluster"), network_(network) {}

  simgrid::s4u::Link* add_one_way_link(Vertex from, Vertex to, double bandwidth) {
    simgrid::s4u::Link* link = simgrid_version::add_link(*get_iface(), fmt::format("{}>{}", from, to), bandwidth);
    return one_way_links_[key(from, to)] = link->set_latency(network_.latency)->seal();
  }

 private:
  /// The protocol sends over the same few routes again and again.
  struct KnownRoute {
    std::size_t from = 0;
    std::size_t to = 0;
    std::vector<simgrid::s4u::Link*> links{};
  };
  static constexpr std::size_t kSpread = 127;

  Seconds find_route(std::size_t from, std::size_t to, std::vector<simgrid::s4u::Link*>& links) const override {
    KnownRoute& known = recent_[(from * kSpread + to) % recent_.size()];
    if (known.from != from || known.to != to) {
      known = {from, to};
      const VertexPath path = network_.topology->path(static_cast<NodeId>(from), static_cast<NodeId>(to));
      for (std::size_t i = 1; i < path.size(); ++i) known.links.push_back(one_way_links_.at(key(path[i - 1], path[i])));
    }
    links.insert(links.end(), known.links.begin(), known.links.end());
    return network_.latency * static_cast<double>(known.links.size());
  }

  static std::int64_t key(Vertex from, Vertex to) { return std::int64_t{from} << 32 | to; }

  const NetworkDescription& network_;
  std::unordered_map<std::int64_t, simgrid::s4u::Link*> one_way_links_;
  mutable std::vector<KnownRoute> recent_ = std::vector<KnownRoute>(1 << 14);
};

/// What the load leaves of a host's speed.
auto* speed_profile(const std::string& name, const BackgroundLoad& load) {
  constexpr double kLeastShare = 1e-9;  // SimGrid ignores a share of 0, or aborts on it.
  std::string lines;
  for (const auto& step : load.steps) lines += fmt::format("{} {}\n", step.time, std::max(1 - step.load, kLeastShare));
  return simgrid_version::make_profile(name, lines, load.period.value_or(-1));
}

class DescribedHosts final : public Hosts {
 public:
  explicit DescribedHosts(DescribedPlatform& platform) : platform_(platform) {}

  Platform& platform() override { return platform_; }

  simgrid::s4u::Engine& engine() override {
    if (!engine_) engine_ = make_simgrid_engine(platform_.runs_tasks());
    return *engine_;
  }

  void build() override {
    if (!hosts_.empty()) return;
    if (scheduler_host_ != nullptr) throw std::logic_error("the network must be built before the scheduler's host");
    platform_.check_link_count();
    for (ClassId id = 0; id < platform_.cluster().class_count(); ++id) add_hosts(id);
    platform_.network().topology->for_each_link([this](Vertex low, Vertex high) {
      links_.push_back(zone().add_one_way_link(low, high, platform_.bandwidth_between(low, high)));
      links_.push_back(zone().add_one_way_link(high, low, platform_.bandwidth_between(low, high)));
    });
  }

  simgrid::s4u::Host* host(NodeId node) const override { return hosts_.at(node); }
  simgrid::s4u::Link* link(int number) const override { return links_[number]; }
  Vertex vertex_of(const simgrid::s4u::Host& host) const override {
    return static_cast<Vertex>(host.get_netpoint()->id());
  }

  simgrid::s4u::Host* scheduler_host() override {
    if (scheduler_host_ == nullptr) {
      scheduler_host_ = simgrid_version::add_host(*zone().get_iface(), "scheduler", 1);
      zone().get_iface()->seal();
    }
    return scheduler_host_;
  }

  std::string link_name(const simgrid::s4u::Link& link) const override {
    const std::string& ends = link.get_name();
    return platform_.link_name(std::stoi(ends), std::stoi(ends.substr(ends.find('>') + 1)));
  }

 private:
  void add_hosts(ClassId id) {
    simgrid::s4u::NetZone& owner = *zone().get_iface();
    const Cluster& cluster = platform_.cluster();
    const NodeClass& nodes = cluster.classes()[id];
    const BackgroundLoad* const load = platform_.background_load(cluster.first_node(id));
    auto* const profile = load != nullptr ? speed_profile(nodes.name, *load) : nullptr;
    for (NodeId node = cluster.first_node(id); node < cluster.first_node(id + 1); ++node) {
      auto* const added = hosts_.emplace_back(simgrid_version::add_host(owner, cluster.node_name(node), nodes.speed));
      added->set_property("wattage_per_state", fmt::format("{0}:{0}:{1}", nodes.idle_watts, nodes.busy_watts));
      if (profile != nullptr) added->set_speed_profile(profile);
      added->set_core_count(nodes.cores)->seal();
    }
  }

  TopologyZone& zone() {
    if (zone_ == nullptr) {
      simgrid::s4u::Engine& owner = engine();
      zone_ = new TopologyZone(platform_.network());
      simgrid_version::attach_zone(*zone_, owner);
    }
    return *zone_;
  }

  DescribedPlatform& platform_;
  std::unique_ptr<simgrid::s4u::Engine> engine_;  ///< Made on first use. It owns the zone and the hosts.
  TopologyZone* zone_ = nullptr;
  std::vector<simgrid::s4u::Host*> hosts_;
  std::vector<simgrid::s4u::Link*> links_;
  simgrid::s4u::Host* scheduler_host_ = nullptr;
};

}  // namespace

std::shared_ptr<Hosts> Hosts::of(const std::shared_ptr<Platform>& platform) {
  if (auto own = std::dynamic_pointer_cast<Hosts>(platform)) return own;
  return std::make_shared<DescribedHosts>(dynamic_cast<DescribedPlatform&>(*platform));
}

simgrid::s4u::Host* Hosts::storage(const std::string& name) const {
  throw InputError(
      "the workload uses the storage {}; give an XML platform with a host of that name whose role is storage",
      quote(name));
}

std::unique_ptr<simgrid::s4u::Engine> make_simgrid_engine(bool runs_tasks) {
  // SimGrid treats instants nearer than this as one. It is under any link's latency, and over the rounding error of a
  // clock that has run for 15 years.
  constexpr Seconds kPrecision = 1e-7;
  using simgrid::s4u::Engine;
  xbt_log_control_set("root.thresh:error");
  struct sigaction on_interrupt{};
  sigaction(SIGINT, nullptr, &on_interrupt);
  auto engine = std::make_unique<Engine>("egret");
  sigaction(SIGINT, &on_interrupt, nullptr);  // SimGrid's handler would turn Ctrl-C into exit status 1.

  // The default model multiplies latencies by 13.
  Engine::set_config(runs_tasks ? "host/model:ptask_L07" : "network/model:CM02");
  Engine::set_config("network/crosstraffic", false);
  Engine::set_config("network/TCP-gamma", 1e30);  // No window limits a transfer.
  Engine::set_config(simgrid_version::kTimingPrecision, kPrecision);
  // What is set here wins over a file's <config>. Every policy runs on the one actor's stack.
  Engine::set_config("contexts/stack-size", 8192);  // KiB, SimGrid's default.
  Engine::set_config("contexts/nthreads", 1);
  return engine;
}

}  // namespace egret
