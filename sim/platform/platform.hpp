#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/core/cluster.hpp"

namespace simgrid::s4u {
class Engine;
class Host;
}  // namespace simgrid::s4u

namespace egret {

/// The path between two nodes when nothing else uses it.
struct Route {
  Seconds latency = 0;
  double bandwidth = 0;  ///< Bytes/s of the narrowest link.
  int hops = 0;          ///< Links crossed.
};

/// A cluster and its network in SimGrid. It owns the process's one SimGrid engine, so fork before making a second.
class Platform {
 public:
  /// SimGrid XML or Egret's JSON.
  static Platform load(const std::filesystem::path& file);
  /// Single-core nodes with no memory limit, on a star.
  static Platform identical(int processors);

  Platform(Platform&& other) noexcept;
  ~Platform();

  Cluster& cluster();
  const Cluster& cluster() const;
  std::string node_name(NodeId node) const;

  /// Makes a SimGrid host for every node, and the links. A run that sends nothing does not pay for them. Call it, any
  /// number of times, before scheduler_host(). A missing route is an InputError.
  void build_network();
  /// Needs build_network().
  simgrid::s4u::Host* host(NodeId node) const;
  /// Where the scheduler actor lives. The first call completes the platform.
  simgrid::s4u::Host* scheduler_host();
  simgrid::s4u::Engine& engine();

  /// Needs build_network() for XML platforms only.
  Route route(NodeId from, NodeId to) const;
  /// On a direct network, each node's neighbours one link away. Nothing on a switched one. Needs what route() needs.
  std::optional<std::vector<std::vector<NodeId>>> physical_neighbours() const;

 private:
  struct State;
  explicit Platform(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace egret
