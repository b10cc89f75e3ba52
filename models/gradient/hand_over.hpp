#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "models/gradient/environment.hpp"

namespace egret::gradient {

/// The cores that this node's p_release freed so recently that the gradient may not show them yet. The tuned hunter
/// asks for those first: a node that passes from job to job within a tick causes no advert at all.
class HandOver {
 public:
  void add(const Port& port, Part part) {
    forget_old(port);
    const Config& config = port.config();
    const Seconds spread = 2 * config.tick + config.diameter * config.relay_period();
    freed_.push_back({part, port.world().cluster().class_of_node(part.node), port.now() + spread});
  }

  /// The node of the class that was freed last. Up to `cores` of what it freed are struck off.
  std::optional<NodeId> take(const Port& port, ClassId node_class, int cores) {
    const auto found = std::ranges::find(freed_.rbegin(), freed_.rend(), node_class, &Freed::node_class);
    if (found == freed_.rend() || found->until < port.now()) return std::nullopt;
    const NodeId node = found->part.node;
    found->part.cores -= cores;
    if (found->part.cores <= 0) freed_.erase(std::next(found).base());
    return node;
  }

  void clear() { freed_.clear(); }

 private:
  struct Freed {
    Part part;
    ClassId node_class;
    Seconds until;
  };

  void forget_old(const Port& port) {
    freed_.erase(freed_.begin(), std::ranges::lower_bound(freed_, port.now(), {}, &Freed::until));
  }

  std::vector<Freed> freed_;  ///< Oldest first.
};

}  // namespace egret::gradient
