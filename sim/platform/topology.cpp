#include "sim/platform/topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/platform/description.hpp"

namespace egret {
namespace {

int groups_needed(int items, int per_group) { return (items - 1) / per_group + 1; }

class Star final : public Topology {
 public:
  explicit Star(int nodes) : hub_(nodes) {}

  VertexPath path(NodeId from, NodeId to) const override { return {from, hub_, to}; }

  void for_each_link(const LinkVisitor& visit) const override {
    for (NodeId node = 0; node < hub_; ++node) visit(node, hub_);
  }

  std::string summary() const override { return "star"; }

 private:
  Vertex hub_;
};

class Torus final : public Topology {
 public:
  explicit Torus(std::vector<int> sizes) : sizes_(std::move(sizes)) {}

  VertexPath path(NodeId from, NodeId to) const override {
    VertexPath vertices{from};
    int stride = 1;
    for (const int size : sizes_) {
      int here = from / stride % size;
      const int there = to / stride % size;
      const int step = 2 * ((there - here + size) % size) <= size ? 1 : size - 1;
      while (here != there) {
        const int next = (here + step) % size;
        from += (next - here) * stride;
        vertices.push_back(from);
        here = next;
      }
      stride *= size;
    }
    return vertices;
  }

  int hops(NodeId from, NodeId to) const override {
    int sum = 0;
    for (const int size : sizes_) {
      const int apart = std::abs(from % size - to % size);
      sum += std::min(apart, size - apart);
      from /= size;
      to /= size;
    }
    return sum;
  }

  void for_each_link(const LinkVisitor& visit) const override {
    const int nodes = std::reduce(sizes_.begin(), sizes_.end(), 1, std::multiplies());
    for (NodeId node = 0; node < nodes; ++node) {
      int stride = 1;
      for (const int size : sizes_) {
        const int here = node / stride % size;
        if (here + 1 < size) visit(node, node + stride);
        if (here == 0 && size > 2) visit(node, node + (size - 1) * stride);
        stride *= size;
      }
    }
  }

  bool has_switches() const override { return false; }
  NetworkLayout layout() const override { return {sizes_}; }
  std::string summary() const override { return fmt::format("{} torus", fmt::join(sizes_, " x ")); }

 private:
  std::vector<int> sizes_;
};

/// Going up from the nodes, a switch of level i has down[i] children, each of which has up[i] parents. The way up is
/// chosen by the destination (d-mod-k). The last switches may be partly empty.
class FatTree final : public Topology {
 public:
  FatTree(int nodes, std::vector<int> down, std::vector<int> up)
      : nodes_(nodes), down_(std::move(down)), up_(std::move(up)), levels_{{.first = 0, .span = 1, .copies = 1}} {
    for (std::size_t i = 0; i < down_.size(); ++i) {
      const Level below = levels_.back();
      levels_.push_back({.first = below.first + groups_needed(nodes, below.span) * below.copies,
                         .span = static_cast<int>(std::min<std::int64_t>(nodes, std::int64_t{below.span} * down_[i])),
                         .copies = below.copies * up_[i]});
    }
  }

  VertexPath path(NodeId from, NodeId to) const override {
    VertexPath vertices;
    auto level = levels_.begin();
    for (; from / level->span != to / level->span; ++level) vertices.push_back(level->above(from, to % level->copies));
    for (++level; level != levels_.begin();) {
      --level;
      vertices.push_back(level->above(to, to % level->copies));
    }
    return vertices;
  }

  void for_each_link(const LinkVisitor& visit) const override {
    for (std::size_t i = 1; i < levels_.size(); ++i) {
      const Level& below = levels_[i - 1];
      for (NodeId node = 0; node < nodes_; node += below.span) {
        for (int copy = 0; copy < levels_[i].copies; ++copy) {
          visit(below.above(node, copy % below.copies), levels_[i].above(node, copy));
        }
      }
    }
  }

  std::string summary() const override {
    return fmt::format("fat tree (down {}; up {})", fmt::join(down_, ", "), fmt::join(up_, ", "));
  }

 private:
  /// Level 0 is the nodes. At each level, every `span` nodes have `copies` vertices above them.
  struct Level {
    Vertex first;
    int span;
    int copies;

    Vertex above(NodeId node, int copy) const { return first + node / span * copies + copy; }
  };

  int nodes_;
  std::vector<int> down_;
  std::vector<int> up_;
  std::vector<Level> levels_;
};

/// The routers of a group are all linked, and so is each pair of groups. Routes are minimal.
class Dragonfly final : public Topology {
 public:
  Dragonfly(int nodes, int nodes_per_router, int routers_per_group)
      : nodes_(nodes),
        nodes_per_router_(nodes_per_router),
        routers_per_group_(routers_per_group),
        groups_(groups_needed(groups_needed(nodes, nodes_per_router), routers_per_group)) {}

  VertexPath path(NodeId from, NodeId to) const override {
    VertexPath vertices{from, router_of(from)};
    if (group_of(from) != group_of(to)) {
      vertices.insert(vertices.end(), {gateway(group_of(from), group_of(to)), gateway(group_of(to), group_of(from))});
    }
    vertices.insert(vertices.end(), {router_of(to), to});
    vertices.erase(std::unique(vertices.begin(), vertices.end()), vertices.end());
    return vertices;
  }

  void for_each_link(const LinkVisitor& visit) const override {
    for (NodeId node = 0; node < nodes_; ++node) visit(node, router_of(node));
    for (int group = 0; group < groups_; ++group) {
      for (int high = 1; high < routers_per_group_; ++high) {
        for (int low = 0; low < high; ++low) visit(router(group, low), router(group, high));
      }
      for (int other = group + 1; other < groups_; ++other) visit(gateway(group, other), gateway(other, group));
    }
  }

  /// A link between two groups may be as short a way as one within a group.
  NetworkLayout layout() const override {
    NetworkLayout layout;
    for (NodeId node = 0; node < nodes_; ++node) {
      layout.gaps.push_back(node % nodes_per_router_ > 0                        ? 0
                            : node / nodes_per_router_ % routers_per_group_ > 0 ? 1
                                                                                : 2);
    }
    return layout;
  }

  std::string summary() const override {
    return fmt::format("dragonfly ({} groups of {} routers with {} nodes each)", groups_, routers_per_group_,
                       nodes_per_router_);
  }

 private:
  int group_of(NodeId node) const { return node / nodes_per_router_ / routers_per_group_; }
  Vertex router_of(NodeId node) const { return nodes_ + node / nodes_per_router_; }
  Vertex router(int group, int index) const { return nodes_ + group * routers_per_group_ + index; }

  /// A group deals its links to the other groups out to its routers in turn.
  Vertex gateway(int group, int other) const {
    return router(group, (other < group ? other : other - 1) % routers_per_group_);
  }

  int nodes_;
  int nodes_per_router_;
  int routers_per_group_;
  int groups_;
};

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

/// Sizes as near to each other as the factors of `nodes` allow, largest first.
std::vector<int> balanced_torus_sizes(int nodes, int dimensions) {
  std::vector<int> sizes;
  for (; dimensions > 0; --dimensions) {
    auto size = static_cast<int>(std::pow(nodes + 0.5, 1.0 / dimensions));
    while (nodes % size != 0) --size;
    sizes.push_back(size);
    nodes /= size;
  }
  std::ranges::sort(sizes, std::greater());
  return sizes;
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
  return {.topology = std::make_unique<FatTree>(nodes, down, up), .links = links};
}

NetworkDescription describe_dragonfly(const JsonField& network, int nodes) {
  network.allow_keys({"topology", "bandwidth", "latency", "nodes_per_router", "routers_per_group"});
  // A balanced dragonfly has p nodes per router, 2 p routers per group and up to 2 p^2 groups.
  const int per_router = network.integer_or(
      "nodes_per_router", static_cast<int>(std::ceil(std::sqrt(std::sqrt(nodes / 4.0)))), 1, kMaxNodes);
  const int per_group = network.integer_or("routers_per_group", 2 * per_router, 1, kMaxNodes);
  const double groups = std::ceil(static_cast<double>(nodes) / per_router / per_group);
  return {.topology = std::make_unique<Dragonfly>(nodes, per_router, per_group),
          .links = nodes + groups * per_group * (per_group - 1) / 2 + groups * (groups - 1) / 2};
}

}  // namespace

std::unique_ptr<Topology> make_star(int nodes) { return std::make_unique<Star>(nodes); }

std::unique_ptr<Topology> make_torus(std::vector<int> sizes) { return std::make_unique<Torus>(std::move(sizes)); }

std::vector<std::vector<NodeId>> neighbours_in(const Topology& topology, int nodes) {
  std::vector<std::vector<NodeId>> neighbours(nodes);
  topology.for_each_link([&](Vertex low, Vertex high) {
    neighbours[low].push_back(high);
    neighbours[high].push_back(low);
  });
  for (std::vector<NodeId>& list : neighbours) std::ranges::sort(list);
  return neighbours;
}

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
