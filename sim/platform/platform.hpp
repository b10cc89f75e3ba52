#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"
#include "sim/platform/background_load.hpp"
#include "sim/platform/platform_site.hpp"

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

class PlatformSource;
struct PlatformDescription;

/// A cluster and its network in SimGrid. It owns the process's one SimGrid engine, so fork before making a second.
class Platform {
 public:
  /// SimGrid XML, Egret's JSON or Slurm's configuration. The `platform.*` parameters override all but XML.
  static Platform load(const std::filesystem::path& file, const Settings& settings = {});
  /// Single-core nodes with no memory limit, on a star.
  static Platform identical(int processors, const Settings& settings = {});

  Platform(Platform&& other) noexcept;
  ~Platform();

  Cluster& cluster();
  const Cluster& cluster() const;
  std::string node_name(NodeId node) const;
  const PlatformSite& site() const { return site_; }
  /// Null for a node that has none. Nodes with the same profile share one object.
  const BackgroundLoad* background_load(NodeId node) const;
  /// The network in a few words, such as "10 x 10 torus, 1.25 GB/s, 50 us".
  std::string network_summary() const;

  /// Makes a SimGrid host for every node, and the links. A run that sends nothing does not pay for them. Call it, any
  /// number of times, before scheduler_host(). A missing route is an InputError.
  void build_network();
  /// Needs build_network(). Never send from a host to itself: SimGrid aborts on some XML platforms.
  simgrid::s4u::Host* host(NodeId node) const;
  /// Where the scheduler actor lives. The first call completes the platform.
  simgrid::s4u::Host* scheduler_host();
  simgrid::s4u::Engine& engine();
  /// An InputError if SimGrid cannot compute on the node between these times of its own clock.
  void check_computation(NodeId node, Seconds from, Seconds to) const;

  /// Checks that every two nodes have a route, without making hosts. A missing one is an InputError.
  void prepare_routes();
  /// Needs prepare_routes() or build_network(). From a node to itself: no latency, no hops, infinite bandwidth.
  Route route(NodeId from, NodeId to) const;
  /// The links on that route, in order, named the same in both directions: "A:B" after their ends on a JSON platform.
  std::vector<std::string> route_links(NodeId from, NodeId to) const;
  /// Every name that route_links() can give.
  std::vector<std::string> link_names() const;
  /// On a direct network, each node's neighbours one link away. Nothing on a switched one. Needs what route() needs.
  std::optional<std::vector<std::vector<NodeId>>> physical_neighbours() const;

 private:
  explicit Platform(std::unique_ptr<PlatformSource> source);
  explicit Platform(PlatformDescription description);

  std::unique_ptr<PlatformSource> source_;
  PlatformSite site_;
};

}  // namespace egret
