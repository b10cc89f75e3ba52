#pragma once

#include "models/policies/policy_context.hpp"
#include "sim/simgrid/event_loop.hpp"
#include "sim/world/world.hpp"

namespace egret {

/// `--placement gradient`: the jobs that a central policy starts get their nodes by Extended Gradient.
std::unique_ptr<Placement> make_gradient_placement(World& world, EventLoop& loop);
/// Starts the protocol for a policy with no central queue.
Hunters& add_hunters(World& world, EventLoop& loop, gradient::Search search);

/// How long the jobs looked for their nodes, how far apart those were, and how evenly the nodes were used.
class AllocationMetrics final : public Extension {
 public:
  explicit AllocationMetrics(World& world) : platform_(world.platform) {}

  void report(Outcome& outcome) override;

 private:
  const Platform& platform_;
};

}  // namespace egret
