#include <unordered_map>

#include "models/core/error.hpp"
#include "sim/platform/quantity.hpp"
#include "sim/platform/simgrid_engine.hpp"
#include "sim/platform/simgrid_version.hpp"
#include "sim/platform/source.hpp"

namespace egret {
namespace {

constexpr double kMaxSimulatedLinks = 5e6;

/// A SimGrid zone that takes its routes from a Topology. Its hosts must be added in the order of their NodeIds.
class TopologyZone final : public simgrid_version::RoutedZone {
 public:
  explicit TopologyZone(const NetworkDescription& network) : RoutedZone("cluster"), network_(network) {}

  void add_one_way_link(Vertex from, Vertex to, double bandwidth) {
    simgrid::s4u::Link* link = simgrid_version::add_link(*get_iface(), fmt::format("{}>{}", from, to), bandwidth);
    one_way_links_[key(from, to)] = link->set_latency(network_.latency)->seal();
  }

 private:
  Seconds find_route(std::size_t from, std::size_t to, std::vector<simgrid::s4u::Link*>& links) const override {
    const VertexPath path = network_.topology->path(static_cast<NodeId>(from), static_cast<NodeId>(to));
    for (std::size_t i = 1; i < path.size(); ++i) links.push_back(one_way_links_.at(key(path[i - 1], path[i])));
    return network_.latency * static_cast<double>(path.size() - 1);
  }

  static std::int64_t key(Vertex from, Vertex to) { return std::int64_t{from} << 32 | to; }

  const NetworkDescription& network_;
  std::unordered_map<std::int64_t, simgrid::s4u::Link*> one_way_links_;
};

/// What the load leaves of a host's speed.
auto* speed_profile(const std::string& name, const BackgroundLoad& load) {
  constexpr double kLeastShare = 1e-9;  // SimGrid ignores a share of 0, or aborts on it.
  std::string lines;
  for (const auto& step : load.steps) lines += fmt::format("{} {}\n", step.time, std::max(1 - step.load, kLeastShare));
  return simgrid_version::make_profile(name, lines, load.period.value_or(-1));
}

class DescribedPlatform final : public PlatformSource {
 public:
  DescribedPlatform(PlatformDescription description, PlatformUse use)
      : cluster_(std::move(description.classes), description.spreads_jobs),
        background_loads_(std::move(description.background_loads)),
        network_(std::move(description.network)),
        runs_tasks_(use.runs_tasks) {}

  Cluster& cluster() override { return cluster_; }

  std::string node_name(NodeId node) const override { return cluster_.node_name(node); }

  const BackgroundLoad* background_load(NodeId node) const override {
    const std::optional<BackgroundLoad>& load = background_loads_[cluster_.class_of_node(node)];
    return load ? &*load : nullptr;
  }

  std::string network_summary() const override {
    return fmt::format("{}, {}, {} a link", network_.topology->summary(),
                       quantity_text(network_.bandwidth, Quantity::kBandwidth),
                       quantity_text(network_.latency, Quantity::kTime));
  }

  void build_network() override {
    if (!hosts_.empty()) return;
    if (scheduler_host_ != nullptr) throw std::logic_error("the network must be built before the scheduler's host");
    check_link_count();
    for (ClassId id = 0; id < cluster_.class_count(); ++id) add_hosts(id);
    network_.topology->for_each_link([this](Vertex low, Vertex high) {
      zone().add_one_way_link(low, high, bandwidth_between(low, high));
      zone().add_one_way_link(high, low, bandwidth_between(low, high));
    });
  }

  simgrid::s4u::Host* host(NodeId node) const override { return hosts_.at(node); }

  simgrid::s4u::Host* scheduler_host() override {
    if (scheduler_host_ == nullptr) {
      scheduler_host_ = simgrid_version::add_host(*zone().get_iface(), "scheduler", 1);
      zone().get_iface()->seal();
    }
    return scheduler_host_;
  }

  simgrid::s4u::Engine& engine() override {
    if (!engine_) engine_ = make_simgrid_engine(runs_tasks_);
    return *engine_;
  }

  void prepare_routes() override {}

  Route route(NodeId from, NodeId to) const override {
    const VertexPath path = network_.topology->path(from, to);
    const int hops = static_cast<int>(path.size()) - 1;
    double narrowest = bandwidth_between(path[0], path[1]);
    for (int i = 1; i < hops; ++i) narrowest = std::min(narrowest, bandwidth_between(path[i], path[i + 1]));
    return {network_.latency * hops, narrowest, hops};
  }

  Seconds latency(NodeId from, NodeId to) const override {
    return network_.latency * network_.topology->hops(from, to);
  }

  std::vector<std::string> route_links(NodeId from, NodeId to) const override {
    const VertexPath path = network_.topology->path(from, to);
    std::vector<std::string> names;
    for (std::size_t i = 1; i < path.size(); ++i) names.push_back(link_name(path[i - 1], path[i]));
    return names;
  }

  std::vector<std::string> link_names() const override {
    check_link_count();
    std::vector<std::string> names;
    network_.topology->for_each_link([&](Vertex low, Vertex high) { names.push_back(link_name(low, high)); });
    return names;
  }

  std::string link_name(const simgrid::s4u::Link& link) const override {
    const std::string& ends = link.get_name();
    return link_name(std::stoi(ends), std::stoi(ends.substr(ends.find('>') + 1)));
  }

  NetworkLayout layout() const override { return network_.topology->layout(); }

  bool has_background_load() const override {
    return std::ranges::any_of(background_loads_, [](const auto& load) { return load.has_value(); });
  }

  std::optional<std::vector<std::vector<NodeId>>> physical_neighbours() const override {
    if (network_.topology->has_switches()) return std::nullopt;
    return neighbours_in(*network_.topology, cluster_.node_count());
  }

 private:
  bool is_node(Vertex vertex) const { return vertex < cluster_.node_count(); }
  const NodeClass& class_of(NodeId node) const { return cluster_.classes()[cluster_.class_of_node(node)]; }

  void add_hosts(ClassId id) {
    simgrid::s4u::NetZone& owner = *zone().get_iface();
    const NodeClass& nodes = cluster_.classes()[id];
    const std::optional<BackgroundLoad>& load = background_loads_[id];
    auto* const profile = load ? speed_profile(nodes.name, *load) : nullptr;
    for (NodeId node = cluster_.first_node(id); node < cluster_.first_node(id + 1); ++node) {
      simgrid::s4u::Host* added = hosts_.emplace_back(simgrid_version::add_host(owner, node_name(node), nodes.speed));
      added->set_property("wattage_per_state", fmt::format("{0}:{0}:{1}", nodes.idle_watts, nodes.busy_watts));
      if (profile != nullptr) added->set_speed_profile(profile);
      added->set_core_count(nodes.cores)->seal();
    }
  }

  double bandwidth_between(Vertex one, Vertex other) const {
    const auto [low, high] = std::minmax(one, other);
    if (!is_node(low)) return network_.bandwidth;
    return is_node(high) ? std::min(class_of(low).bandwidth, class_of(high).bandwidth) : class_of(low).bandwidth;
  }

  std::string link_name(Vertex one, Vertex other) const {
    const auto name = [this](Vertex vertex) {
      return is_node(vertex) ? node_name(vertex) : fmt::format("switch-{}", vertex - cluster_.node_count());
    };
    return name(std::min(one, other)) + ":" + name(std::max(one, other));
  }

  void check_link_count() const {
    if (network_.links <= kMaxSimulatedLinks) return;
    throw InputError("the platform has {:.0f} links, past the limit of {:.0f} for a simulated network; make it smaller",
                     network_.links, kMaxSimulatedLinks);
  }

  TopologyZone& zone() {
    if (zone_ == nullptr) {
      simgrid::s4u::Engine& owner = engine();
      zone_ = new TopologyZone(network_);
      simgrid_version::attach_zone(*zone_, owner);
    }
    return *zone_;
  }

  Cluster cluster_;
  std::vector<std::optional<BackgroundLoad>> background_loads_;
  NetworkDescription network_;
  bool runs_tasks_;

  std::unique_ptr<simgrid::s4u::Engine> engine_;  ///< Made on first use. It owns the zone and the hosts.
  TopologyZone* zone_ = nullptr;
  std::vector<simgrid::s4u::Host*> hosts_;
  simgrid::s4u::Host* scheduler_host_ = nullptr;
};

}  // namespace

std::unique_ptr<PlatformSource> make_described_platform(PlatformDescription description, PlatformUse use) {
  return std::make_unique<DescribedPlatform>(std::move(description), use);
}

}  // namespace egret
