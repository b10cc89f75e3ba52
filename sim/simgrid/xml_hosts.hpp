#pragma once

#include <vector>

#include "sim/simgrid/hosts.hpp"

namespace egret {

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

}  // namespace egret
