#pragma once

#include <optional>

#include "models/gradient/environment.hpp"
#include "models/gradient/neighbourhood.hpp"
#include "models/policies/registry.hpp"
#include "sim/simgrid/hosts.hpp"
#include "sim/world/fault_plan.hpp"
#include "sim/world/world.hpp"

namespace egret {

struct ProtocolOptions {
  gradient::Config config;
  gradient::Neighbourhood neighbours;
  FaultPlan faults;
  bool uses_network = true;  ///< Otherwise a message takes its route's latency.
  std::int64_t message_bytes = 0;
  std::optional<JobId> traced_job;
};

/// From the `gradient.*` and `failures.*` parameters. It also builds what the transport needs of the platform.
ProtocolOptions read_protocol_options(World& world, Hosts& hosts, gradient::Search search);

}  // namespace egret
