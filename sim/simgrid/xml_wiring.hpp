#pragma once

#include <unordered_map>

#include "sim/simgrid/hosts.hpp"

namespace egret {

/// SimGrid makes NAME_UP and NAME_DOWN of a split-duplex link.
std::string two_way_name(const simgrid::s4u::Link& link);
std::vector<simgrid::s4u::Link*> links_between(const simgrid::s4u::Host* from, const simgrid::s4u::Host* to);

/// SimGrid tells the routes of an XML platform, and not how it is wired. So a detour is pieced together from them: it
/// may go on from one link to another wherever some route does.
class XmlWiring {
 public:
  /// Storage hosts are numbered after the nodes.
  XmlWiring(const simgrid::s4u::Engine& engine, const XmlHosts& hosts);

  simgrid::s4u::Link* link(int number) const { return links_[number]; }
  Vertex vertex_of(const simgrid::s4u::Host& host) const { return vertices_.at(&host); }
  void add_route(Vertex from, Vertex to, std::vector<int>& links) const;
  /// `others` have routes too, beside those between the platform's nodes.
  Wiring of(const Platform& platform, const std::vector<std::pair<Vertex, Vertex>>& others) const;

 private:
  void join_neighbours(NodeId from, NodeId to, Wiring& wiring) const;
  void join_links(Vertex from, Vertex to, Wiring& wiring) const;

  std::vector<simgrid::s4u::Link*> links_;
  std::vector<simgrid::s4u::Host*> hosts_;
  std::unordered_map<const simgrid::s4u::Link*, int> numbers_;
  std::unordered_map<const simgrid::s4u::Host*, Vertex> vertices_;
};

}  // namespace egret
