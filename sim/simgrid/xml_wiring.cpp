#include "sim/simgrid/xml_wiring.hpp"

#include <algorithm>

#include "sim/simgrid/simgrid_version.hpp"

namespace egret {

std::string two_way_name(const simgrid::s4u::Link& link) {
  const std::string& name = link.get_name();
  return name.ends_with("_UP") || name.ends_with("_DOWN") ? name.substr(0, name.rfind('_')) : name;
}

std::vector<simgrid::s4u::Link*> links_between(const simgrid::s4u::Host* from, const simgrid::s4u::Host* to) {
  std::vector<simgrid::s4u::Link*> links;
  from->route_to(to, links, nullptr);
  return links;
}

XmlWiring::XmlWiring(const simgrid::s4u::Engine& engine, const XmlHosts& hosts)
    : links_(engine.get_all_links()), hosts_(hosts.nodes) {
  hosts_.insert(hosts_.end(), hosts.storages.begin(), hosts.storages.end());
  for (int number = 0; number < std::ssize(links_); ++number) numbers_[links_[number]] = number;
  for (Vertex vertex = 0; vertex < std::ssize(hosts_); ++vertex) vertices_[hosts_[vertex]] = vertex;
}

void XmlWiring::add_route(Vertex from, Vertex to, std::vector<int>& links) const {
  for (const simgrid::s4u::Link* crossed : links_between(hosts_[from], hosts_[to]))
    links.push_back(numbers_.at(crossed));
}

Wiring XmlWiring::of(const Platform& platform, const std::vector<std::pair<Vertex, Vertex>>& others) const {
  constexpr std::int64_t kMostRoutes = 1'000'000;
  Wiring wiring{{}, std::vector<std::vector<Wiring::Arc>>(hosts_.size() + links_.size())};
  const std::vector<std::string> names = platform.link_names();
  for (const simgrid::s4u::Link* own : links_) {
    const auto name = std::ranges::equal_range(names, two_way_name(*own));
    wiring.links.push_back(
        {name.empty() ? -1 : static_cast<int>(name.begin() - names.begin()), own->get_latency(), own->get_bandwidth()});
  }
  const auto neighbours = platform.physical_neighbours();
  const int nodes = platform.cluster().node_count();
  const auto stride = static_cast<int>(std::int64_t{nodes} * nodes / kMostRoutes + 1);
  for (NodeId from = 0; from < nodes; ++from) {
    if (neighbours) {
      for (const NodeId to : (*neighbours)[from]) join_neighbours(from, to, wiring);
      continue;
    }
    for (int apart = 1; apart < nodes; apart += stride) {
      join_links(from, (from + apart) % nodes, wiring);
      if (stride > 1) join_links((from + apart) % nodes, from, wiring);
    }
  }
  for (const auto& [from, to] : others) join_links(from, to, wiring);
  return wiring;
}

/// The route gets vertices of its own, so that no detour slips past a dead node.
void XmlWiring::join_neighbours(NodeId from, NodeId to, Wiring& wiring) const {
  std::vector<int> route;
  add_route(from, to, route);
  Vertex here = from;
  for (const int number : route) {
    std::array<NodeId, 2>& ends = wiring.links[number].nodes;
    if (ends == std::array{-1, -1}) ends = {from, to};
    // A node's limiter is on the routes to all of its neighbours.
    std::ranges::replace_if(ends, [&](NodeId end) { return end != from && end != to; }, -1);
    const auto next = static_cast<Vertex>(wiring.arcs.size());
    wiring.arcs[std::exchange(here, next)].push_back({next, number});
    wiring.arcs.emplace_back();
  }
  wiring.arcs[here].push_back({to, Wiring::kNoLink});
}

/// Each link has a vertex, for a message that has just crossed it.
void XmlWiring::join_links(Vertex from, Vertex to, Wiring& wiring) const {
  std::vector<int> route;
  add_route(from, to, route);
  route.push_back(Wiring::kNoLink);
  Vertex here = from;
  for (const int number : route) {
    const Vertex next = number == Wiring::kNoLink ? to : static_cast<Vertex>(hosts_.size()) + number;
    std::vector<Wiring::Arc>& arcs = wiring.arcs[std::exchange(here, next)];
    const auto place = std::ranges::lower_bound(arcs, next, {}, &Wiring::Arc::to);
    if (place == arcs.end() || place->to != next) arcs.insert(place, {next, number});
  }
}

}  // namespace egret
