#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "sim/platform/description.hpp"

namespace egret {
namespace {

constexpr int kMostDimensions = 8;
constexpr double kMostSwitchLinks = 1e9;

std::vector<int> sizes_in(const JsonField& list) {
  std::vector<int> sizes;
  for (const JsonField& size : list.items()) sizes.push_back(static_cast<int>(size.integer(1, kMaxNodes)));
  if (sizes.empty() || sizes.size() > kMostDimensions)
    list.fail(fmt::format("expected 1 to {} sizes", kMostDimensions));
  return sizes;
}

double product_of(const std::vector<int>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies());
}

NetworkDescription describe_torus(const JsonField& network, int nodes, bool resized) {
  network.allow_keys({"topology", "bandwidth", "latency", "dimensions"});
  const auto dimensions = network.find("dimensions");
  std::vector<int> sizes = dimensions ? sizes_in(*dimensions) : balanced_torus_sizes(nodes, 2);
  if (resized) sizes = balanced_torus_sizes(nodes, static_cast<int>(sizes.size()));
  if (product_of(sizes) != nodes) {
    dimensions->fail(fmt::format("a {} torus has {} nodes, but the classes have {}; make them equal",
                                 fmt::join(sizes, " x "), product_of(sizes), nodes));
  }
  return {.topology = make_torus(sizes), .links = static_cast<double>(nodes * sizes.size())};
}

NetworkDescription describe_fat_tree(const JsonField& network, int nodes, bool resized) {
  network.allow_keys({"topology", "bandwidth", "latency", "down", "up"});
  const auto side = static_cast<int>(std::ceil(std::sqrt(nodes)));
  std::vector<int> down = network.find("down") ? sizes_in(network.at("down")) : std::vector{side, side};
  if (resized) down.back() = static_cast<int>(std::ceil(nodes * (down.back() / product_of(down)) - 1e-9));
  down.back() = std::max(down.back(), 1);
  if (product_of(down) < nodes) {
    network.at("down").fail(fmt::format("this tree holds {} nodes, not {}; raise a size", product_of(down), nodes));
  }
  std::vector<int> up{1};  // By default a switch has as many links up as down.
  up.insert(up.end(), down.begin(), down.end() - 1);
  if (const auto field = network.find("up")) up = sizes_in(*field);
  if (up.size() != down.size())
    network.at("up").fail(fmt::format("expected {} sizes, one for each level", down.size()));

  double links = 0;
  double subtrees = nodes;
  double copies = 1;
  for (std::size_t level = 0; level < down.size(); ++level) {
    copies *= up[level];
    links += subtrees * copies;
    subtrees = std::ceil(subtrees / down[level]);
  }
  if (links > kMostSwitchLinks) network.fail("more than the limit of 1e9 links; lower the sizes in 'up'");
  return {.topology = make_fat_tree(nodes, down, up), .links = links};
}

NetworkDescription describe_dragonfly(const JsonField& network, int nodes) {
  network.allow_keys({"topology", "bandwidth", "latency", "nodes_per_router", "routers_per_group"});
  const auto size = [&](std::string_view key, int fallback) {
    return network.find(key) ? static_cast<int>(network.at(key).integer(1, kMaxNodes)) : fallback;
  };
  // A balanced dragonfly has p nodes per router, 2 p routers per group and up to 2 p^2 groups.
  const int per_router = size("nodes_per_router", static_cast<int>(std::ceil(std::sqrt(std::sqrt(nodes / 4.0)))));
  const int per_group = size("routers_per_group", 2 * per_router);
  const double groups = std::ceil(static_cast<double>(nodes) / per_router / per_group);
  return {.topology = make_dragonfly(nodes, per_router, per_group),
          .links = nodes + groups * per_group * (per_group - 1) / 2 + groups * (groups - 1) / 2};
}

}  // namespace

NetworkDescription describe_topology(const JsonField& network, int nodes, bool resized) {
  const std::vector<std::string> names{"star", "torus", "fat-tree", "dragonfly"};
  const auto field = network.find("topology");
  const std::string& name = names[field ? field->choice(names) : 0];
  if (name == "torus") return describe_torus(network, nodes, resized);
  if (name == "fat-tree") return describe_fat_tree(network, nodes, resized);
  if (name == "dragonfly") return describe_dragonfly(network, nodes);
  network.allow_keys({"topology", "bandwidth", "latency"});
  return {.topology = make_star(nodes), .links = static_cast<double>(nodes)};
}

}  // namespace egret
