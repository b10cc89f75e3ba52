#pragma once

#include <optional>
#include <string>

#include "models/gradient/environment.hpp"
#include "models/gradient/neighbourhood.hpp"
#include "models/policies/registry.hpp"
#include "sim/engine/failures/fault_plan.hpp"
#include "sim/engine/scheduler.hpp"

namespace egret {

struct ProtocolOptions {
  gradient::Config config;
  gradient::Neighbourhood neighbours;
  FaultPlan faults;
  bool uses_network = true;  ///< Otherwise a message takes its route's latency.
  std::int64_t message_bytes = 0;
  std::optional<JobId> traced_job;
};

/// Those of the run's policy, or the usual ones for a policy that is not registered.
PolicyTraits traits_of(const RunSpec& spec);

/// From the `gradient.*` and `failures.*` parameters. It also builds what the transport needs of the platform.
ProtocolOptions read_protocol_options(Scheduler& scheduler, gradient::Search search);

}  // namespace egret
