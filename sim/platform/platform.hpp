#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"
#include "models/planner/compact.hpp"
#include "sim/platform/background_load.hpp"
#include "sim/platform/platform_site.hpp"

namespace simgrid::s4u {
class Engine;
class Host;
class Link;
}  // namespace simgrid::s4u

namespace egret {

/// The path between two nodes when nothing else uses it.
struct Route {
  Seconds latency = 0;
  double bandwidth = 0;  ///< Bytes/s of the narrowest link.
  int hops = 0;          ///< Links crossed.
};

/// What a run needs of its platform, and that must be known before SimGrid's engine is made.
struct PlatformUse {
  bool runs_tasks = false;  ///< SimGrid uses its model of parallel tasks, for messages too.
  /// See Cluster::fill_in_order(). An XML file's hosts keep their order, so a class is a run of like ones.
  bool fills_in_order = false;
  bool is_for_batsim = false;  ///< An XML file's hosts are ordered by name, and times do not scale with speed.
};

class PlatformSource;
struct PlatformDescription;

/// A cluster and its network in SimGrid. It owns the process's one SimGrid engine, so fork before making a second.
class Platform {
 public:
  /// SimGrid XML, Egret's JSON or Slurm's configuration. The `platform.*` parameters override all but XML.
  static Platform load(const std::filesystem::path& file, const Settings& settings = {}, PlatformUse use = {});
  /// Single-core nodes with no memory limit, on a star.
  static Platform identical(int processors, const Settings& settings = {}, PlatformUse use = {});

  Platform(Platform&& other) noexcept;
  ~Platform();

  Cluster& cluster();
  const Cluster& cluster() const;
  std::string node_name(NodeId node) const;
  const PlatformSite& site() const { return site_; }
  /// Null for a node that has none. Nodes with the same profile share one object.
  const BackgroundLoad* background_load(NodeId node) const;
  bool has_background_load() const;
  bool runs_tasks() const { return runs_tasks_; }
  /// The network in a few words, such as "10 x 10 torus, 1.25 GB/s, 50 us".
  std::string network_summary() const;

  /// Makes a SimGrid host for every node, and the links. A run that sends nothing does not pay for them. Call it, any
  /// number of times, before scheduler_host(). A missing route is an InputError.
  void build_network();
  /// The same for a run that sends nothing from node to node, and so needs no such routes.
  void build_hosts();
  /// Needs build_network(). Never send from a host to itself: SimGrid aborts on some XML platforms.
  simgrid::s4u::Host* host(NodeId node) const;
  /// Whether a host has a route to itself.
  bool has_loopback();
  /// An InputError unless there is such a storage host, with routes to the other one or, if that is empty, to all
  /// nodes.
  void check_storage(const std::string& name, const std::string& other);
  /// One that has been checked.
  simgrid::s4u::Host* storage(const std::string& name) const;
  /// Where the scheduler actor lives. The first call completes the platform.
  simgrid::s4u::Host* scheduler_host();
  simgrid::s4u::Engine& engine();
  /// An InputError if SimGrid cannot compute on the node between these times of its own clock.
  void check_computation(NodeId node, Seconds from, Seconds to) const;

  /// Checks that every two nodes have a route, without making hosts. A missing one is an InputError.
  void prepare_routes();
  /// Needs prepare_routes() or build_network(). From a node to itself: no latency, no hops, infinite bandwidth.
  Route route(NodeId from, NodeId to) const;
  /// That route's alone, which is quicker to find.
  Seconds latency(NodeId from, NodeId to) const;
  /// The links on that route, in order, named the same in both directions: "A:B" after their ends on a JSON platform.
  std::vector<std::string> route_links(NodeId from, NodeId to) const;
  bool route_crosses(NodeId from, NodeId to, const std::set<std::string>& links) const;
  /// Every name that route_links() can give.
  std::vector<std::string> link_names() const;
  std::string link_name(const simgrid::s4u::Link& link) const;
  /// Needs what route() needs.
  NetworkLayout layout() const;
  /// On a direct network, each node's neighbours one link away. Nothing on a switched one. Needs what route() needs.
  std::optional<std::vector<std::vector<NodeId>>> physical_neighbours() const;

 private:
  Platform(std::unique_ptr<PlatformSource> source, PlatformSite site, PlatformUse use);
  static Platform described(PlatformDescription description, PlatformUse use);

  std::unique_ptr<PlatformSource> source_;
  PlatformSite site_;
  bool runs_tasks_;
};

}  // namespace egret
