#pragma once

#include "sim/platform/platform.hpp"

namespace simgrid::s4u {
class Engine;
class Host;
class Link;
}  // namespace simgrid::s4u

namespace egret {

/// A platform as SimGrid has it. It owns the process's one SimGrid engine, so fork before making a second.
class Hosts {
 public:
  /// Those that an XML platform has, or new ones for any other.
  static std::shared_ptr<Hosts> of(const std::shared_ptr<Platform>& platform);
  virtual ~Hosts() = default;

  virtual Platform& platform() = 0;
  virtual simgrid::s4u::Engine& engine() = 0;
  /// Makes a SimGrid host for every node, and the links. A run that sends nothing does not pay for them. Call it, any
  /// number of times, before scheduler_host().
  virtual void build() = 0;
  /// The same for a run that sends from node to node. A missing route is an InputError.
  void build_with_routes() {
    build();
    platform().prepare_routes();
  }
  /// Never send from a host to itself: SimGrid aborts on some XML platforms.
  virtual simgrid::s4u::Host* host(NodeId node) const = 0;
  /// Where the scheduler actor lives. The first call completes the platform.
  virtual simgrid::s4u::Host* scheduler_host() = 0;
  virtual std::string link_name(const simgrid::s4u::Link& link) const = 0;
  /// These two go by the numbers of Platform::wiring().
  virtual simgrid::s4u::Link* link(int number) const = 0;
  virtual Vertex vertex_of(const simgrid::s4u::Host& host) const = 0;

  /// Whether a host has a route to itself.
  virtual bool has_loopback() { return false; }
  /// An InputError if SimGrid cannot compute on the node between these times of its own clock.
  virtual void check_computation(NodeId /*node*/, Seconds /*from*/, Seconds /*to*/) const {}
  /// An InputError if there is no such storage host.
  virtual simgrid::s4u::Host* storage(const std::string& name) const;
  /// The same unless it has routes to the other one or, if that is empty, to all nodes.
  virtual void check_storage(const std::string& name, const std::string& /*other*/) { storage(name); }
};

/// A quiet engine in which a lone message takes its route's latency plus its size over the narrowest bandwidth.
std::unique_ptr<simgrid::s4u::Engine> make_simgrid_engine(bool runs_tasks);

/// The hosts of an XML platform, sorted out.
struct XmlHosts {
  std::vector<NodeClass> classes;
  std::vector<simgrid::s4u::Host*> nodes;  ///< By NodeId.
  simgrid::s4u::Host* master = nullptr;
  std::vector<simgrid::s4u::Host*> storages{};
};

/// Hosts that agree in speed, cores and properties make a class. Classes and nodes keep the order of `hosts`, the
/// file's, or for Batsim go by name. The InputErrors name the host, but not the file.
XmlHosts classify_hosts(std::vector<simgrid::s4u::Host*> hosts, PlatformUse use,
                        const std::optional<std::string>& master);

/// As make_platform(), and of SimGrid's XML too, which makes the engine at once.
std::unique_ptr<Platform> load_platform(const PlatformFile& file, const Settings& settings = {}, PlatformUse use = {});

}  // namespace egret
