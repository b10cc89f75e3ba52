#pragma once

#include <boost/container/small_vector.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sim/platform/platform.hpp"

namespace egret {

using VertexPath = boost::container::small_vector<Vertex, 32>;
using LinkVisitor = std::function<void(Vertex, Vertex)>;

/// The shape of a network and its routing, computed on demand so that no table grows with the square of the nodes.
class Topology {
 public:
  virtual ~Topology() = default;

  /// The vertices from one node to another one, both included.
  virtual VertexPath path(NodeId from, NodeId to) const = 0;
  virtual int hops(NodeId from, NodeId to) const { return static_cast<int>(path(from, to).size()) - 1; }
  /// Visits each link once, its lower vertex first.
  virtual void for_each_link(const LinkVisitor& visit) const = 0;
  virtual bool has_switches() const { return true; }
  /// Empty: the hops between consecutive nodes tell it.
  virtual NetworkLayout layout() const { return {}; }
  virtual std::string summary() const = 0;
};

std::unique_ptr<Topology> make_star(int nodes);

/// The first dimension runs fastest. A route crosses the dimensions in order, each the shorter way round.
std::unique_ptr<Topology> make_torus(std::vector<int> sizes);

/// Each node's neighbours, in rising order, on a topology without switches.
std::vector<std::vector<NodeId>> neighbours_in(const Topology& topology, int nodes);

}  // namespace egret
