#include "sim/platform/described_platform.hpp"

#include "models/core/error.hpp"
#include "sim/platform/quantity.hpp"

namespace egret {

DescribedPlatform::DescribedPlatform(PlatformDescription description, PlatformUse use)
    : Platform(Cluster(std::move(description.classes), description.spreads_jobs), std::move(description.site), use),
      background_loads_(std::move(description.background_loads)),
      network_(std::move(description.network)) {}

const BackgroundLoad* DescribedPlatform::background_load(NodeId node) const {
  const std::optional<BackgroundLoad>& load = background_loads_[cluster().class_of_node(node)];
  return load ? &*load : nullptr;
}

bool DescribedPlatform::has_background_load() const {
  return std::ranges::any_of(background_loads_, [](const auto& load) { return load.has_value(); });
}

std::string DescribedPlatform::network_summary() const {
  return fmt::format("{}, {}, {} a link", network_.topology->summary(),
                     quantity_text(network_.bandwidth, Quantity::kBandwidth),
                     quantity_text(network_.latency, Quantity::kTime));
}

std::vector<std::string> DescribedPlatform::link_names() const {
  check_link_count();
  std::vector<std::string> names;
  network_.topology->for_each_link([&](Vertex low, Vertex high) { names.push_back(link_name(low, high)); });
  return names;
}

Route DescribedPlatform::route(NodeId from, NodeId to) const {
  if (from == to) return {};
  const VertexPath path = network_.topology->path(from, to);
  Route found{.hops = static_cast<int>(path.size()) - 1};
  found.latency = network_.latency * found.hops;
  for (int i = 0; i < found.hops; ++i)
    found.bandwidth = std::min(found.bandwidth, bandwidth_between(path[i], path[i + 1]));
  return found;
}

std::vector<std::string> DescribedPlatform::route_links(NodeId from, NodeId to) const {
  const VertexPath path = from == to ? VertexPath() : network_.topology->path(from, to);
  std::vector<std::string> names;
  for (std::size_t i = 1; i < path.size(); ++i) names.push_back(link_name(path[i - 1], path[i]));
  return names;
}

std::optional<std::vector<std::vector<NodeId>>> DescribedPlatform::physical_neighbours() const {
  if (network_.topology->has_switches()) return std::nullopt;
  return neighbours_in(*network_.topology, cluster().node_count());
}

void DescribedPlatform::check_link_count() const {
  constexpr double kMaxSimulatedLinks = 5e6;
  if (network_.links <= kMaxSimulatedLinks) return;
  throw InputError("the platform has {:.0f} links, past the limit of {:.0f} for a simulated network; make it smaller",
                   network_.links, kMaxSimulatedLinks);
}

double DescribedPlatform::bandwidth_between(Vertex one, Vertex other) const {
  const auto own = [&](NodeId node) { return cluster().classes()[cluster().class_of_node(node)].bandwidth; };
  const auto [low, high] = std::minmax(one, other);
  if (!is_node(low)) return network_.bandwidth;
  return is_node(high) ? std::min(own(low), own(high)) : own(low);
}

std::string DescribedPlatform::link_name(Vertex one, Vertex other) const {
  const auto name = [this](Vertex vertex) {
    return is_node(vertex) ? cluster().node_name(vertex) : fmt::format("switch-{}", vertex - cluster().node_count());
  };
  return name(std::min(one, other)) + ":" + name(std::max(one, other));
}

}  // namespace egret
