#include "sim/platform/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "models/core/error.hpp"

namespace egret {
namespace {

void mark(std::set<int>& dead, int target, bool up) {
  if (up) {
    dead.erase(target);
  } else {
    dead.insert(target);
  }
}

/// "the link 'a'", "the links 'a' and 'b'", or "the links 'a', 'b', 'c', 'd' and 3 more".
std::string some_of(std::string_view kind, const std::set<int>& dead, const std::function<std::string(int)>& name) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> words;
  for (auto one = dead.begin(); one != dead.end() && words.size() < kMostNamed; ++one)
    words.push_back(quote(name(*one)));
  if (dead.size() > kMostNamed) words.push_back(fmt::format("{} more", dead.size() - kMostNamed));
  if (words.size() == 1) return fmt::format("the {} {}", kind, words.back());
  return fmt::format("the {}s {} and {}", kind, fmt::join(words.begin(), words.end() - 1, ", "), words.back());
}

}  // namespace

void Network::set_link(int link, bool up) {
  mark(dead_links_, link, up);
  forget();
}

void Network::set_node(NodeId node, bool up) {
  mark(dead_nodes_, node, up);
  forget();
}

void Network::forget() {
  sides_.reset();
  searches_.clear();
}

bool Network::is_whole() {
  if (!dead_links_.empty() || dead_nodes_.empty()) return dead_links_.empty();
  if (!nodes_forward_) {
    platform_.prepare_routes();
    nodes_forward_ = platform_.physical_neighbours().has_value();
  }
  return !*nodes_forward_;
}

const Wiring& Network::wiring() {
  platform_.prepare_routes();
  return wiring_ ? *wiring_ : wiring_.emplace(platform_.wiring());
}

Network::Path Network::path(Vertex from, Vertex to) {
  constexpr std::size_t kMostHopsKept = std::size_t{1} << 24;
  if (from == to || is_whole()) return {};
  const Wiring& wires = wiring();
  const auto is_in_the_way = [&](NodeId node) { return node != from && node != to && dead_nodes_.contains(node); };
  const auto is_broken = [&](int link) {
    return dead_links_.contains(wires.links[link].name) || std::ranges::any_of(wires.links[link].nodes, is_in_the_way);
  };
  usual_.clear();
  platform_.add_usual_route(wires, from, to, usual_);
  if (std::ranges::none_of(usual_, is_broken)) return {};

  if (searches_.size() * wires.arcs.size() > kMostHopsKept) searches_.clear();
  const auto [known, is_new] = searches_.try_emplace(from, wires.arcs.size());
  const std::vector<Hop>& hops = known->second;
  if (is_new) search(from, known->second);
  Path found{hops[to].from >= 0};
  for (Vertex at = to; found.exists && at != from; at = hops[at].from) {
    if (hops[at].link != Wiring::kNoLink) found.detour.push_back(hops[at].link);
  }
  std::ranges::reverse(found.detour);
  return found;
}

Route Network::route(NodeId from, NodeId to, const Path& path) {
  if (path.detour.empty()) return platform_.route(from, to);
  Route found{.hops = static_cast<int>(path.detour.size())};
  for (const int link : path.detour) {
    found.latency += wiring_->links[link].latency;
    found.bandwidth = std::min(found.bandwidth, wiring_->links[link].bandwidth);
  }
  return found;
}

std::vector<Vertex> Network::search(Vertex source, std::vector<Hop>& hops) {
  const Wiring& wires = wiring();
  std::vector<Vertex> reached{source};
  hops[source].from = source;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Vertex here = reached[next];
    if (here != source && dead_nodes_.contains(here)) continue;
    for (const auto [to, link] : wires.arcs[here]) {
      if (hops[to].from >= 0 || (link != Wiring::kNoLink && dead_links_.contains(wires.links[link].name))) continue;
      hops[to] = {here, link};
      reached.push_back(to);
    }
  }
  return reached;
}

Network::Sides Network::find_sides() {
  const Cluster& cluster = platform_.cluster();
  Sides found{std::vector(cluster.node_count(), kNoSide), {}};
  const auto join = [&](Vertex vertex) {
    if (vertex >= cluster.node_count() || dead_nodes_.contains(vertex)) return;
    found.of_node[vertex] = static_cast<int>(found.nodes.size()) - 1;
    ++found.nodes.back()[cluster.class_of_node(vertex)];
  };
  const bool is_one = is_whole();
  std::vector<Hop> hops(is_one ? 0 : wiring().arcs.size());
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    if (found.of_node[node] != kNoSide || dead_nodes_.contains(node)) continue;
    if (!is_one || found.nodes.empty()) found.nodes.emplace_back(cluster.class_count());
    if (is_one) {
      join(node);
    } else {
      std::ranges::for_each(search(node, hops), join);
    }
  }
  return found;
}

int Network::nodes_on(int side) {
  return side == kNoSide ? 0 : std::reduce(sides().nodes[side].begin(), sides().nodes[side].end());
}

std::string Network::failures_text() const {
  std::vector<std::string> parts;
  if (!dead_nodes_.empty())
    parts.push_back(some_of("node", dead_nodes_, [&](NodeId node) { return platform_.cluster().node_name(node); }));
  if (!dead_links_.empty())
    parts.push_back(some_of("link", dead_links_, [names = platform_.link_names()](int link) { return names[link]; }));
  return fmt::format("after the failure of {}", fmt::join(parts, " and "));
}

}  // namespace egret
