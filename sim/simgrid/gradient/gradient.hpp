#pragma once

#include "models/gradient/node.hpp"
#include "models/policies/policy_context.hpp"
#include "sim/simgrid/event_loop.hpp"
#include "sim/world/world.hpp"

namespace egret {

struct ProtocolOptions {
  gradient::Config config;
  gradient::Neighbourhood neighbours;
  FaultPlan faults;
  bool uses_network = true;  ///< Otherwise a message takes its route's latency.
  bool hunts_for_arrays = false;
  std::int64_t message_bytes = 0;
  std::optional<JobId> traced_job;
};

/// From the `gradient.*` and `failures.*` parameters. It also builds what the transport needs of the platform.
ProtocolOptions read_protocol_options(World& world, Hosts& hosts, gradient::Search search);

/// `--placement gradient`: the jobs that a central policy starts get their nodes by Extended Gradient.
std::unique_ptr<Placement> make_gradient_placement(World& world, EventLoop& loop);
/// Starts the protocol for a policy with no central queue.
Hunters& add_hunters(World& world, EventLoop& loop, gradient::Search search);

/// How long the jobs looked for their nodes, how far apart those were, and how evenly the nodes were used.
void add_allocation_metrics(World& world);

}  // namespace egret
