#pragma once

#include "models/core/error.hpp"
#include "sim/platform/description.hpp"
#include "sim/platform/platform.hpp"

namespace egret {

/// What differs between the two kinds of platform. The functions are those of Platform.
class PlatformSource {
 public:
  virtual ~PlatformSource() = default;

  virtual Cluster& cluster() = 0;
  virtual std::string node_name(NodeId node) const = 0;
  virtual const BackgroundLoad* background_load(NodeId node) const = 0;
  virtual std::string network_summary() const = 0;

  virtual void build_network() = 0;
  virtual simgrid::s4u::Host* host(NodeId node) const = 0;
  virtual simgrid::s4u::Host* scheduler_host() = 0;
  virtual simgrid::s4u::Engine& engine() = 0;
  virtual void check_computation(NodeId /*node*/, Seconds /*from*/, Seconds /*to*/) const {}

  virtual void prepare_routes() = 0;
  /// This and route_links() take two different nodes.
  virtual Route route(NodeId from, NodeId to) const = 0;
  virtual Seconds latency(NodeId from, NodeId to) const { return route(from, to).latency; }
  virtual std::vector<std::string> route_links(NodeId from, NodeId to) const = 0;
  virtual std::vector<std::string> link_names() const = 0;
  virtual std::optional<std::vector<std::vector<NodeId>>> physical_neighbours() const = 0;

  virtual bool has_background_load() const { return false; }
  virtual void build_hosts() { build_network(); }
  virtual bool has_loopback() { return false; }
  virtual void check_storage(const std::string& name, const std::string& /*other*/) {
    throw InputError(
        "the workload uses the storage {}; give an XML platform with a host of that name whose role is storage",
        quote(name));
  }
  virtual simgrid::s4u::Host* storage(const std::string& /*name*/) const { return nullptr; }
  virtual std::string link_name(const simgrid::s4u::Link& /*link*/) const { return ""; }
  /// Empty: the hops between consecutive nodes tell it.
  virtual NetworkLayout layout() const { return {}; }
};

std::unique_ptr<PlatformSource> make_described_platform(PlatformDescription description, PlatformUse use = {});
std::unique_ptr<PlatformSource> load_xml_platform(const std::filesystem::path& file, const std::string& text,
                                                  PlatformUse use = {}, const std::optional<std::string>& master = {});

}  // namespace egret
