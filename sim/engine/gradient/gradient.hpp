#pragma once

#include <vector>

#include "models/policies/policy_host.hpp"
#include "sim/engine/simulation.hpp"

namespace egret {

/// `--placement gradient`: the jobs that a central policy starts get their nodes by Extended Gradient.
void attach_gradient_placement(Scheduler& scheduler);
/// The same, but for setting the placement.
std::unique_ptr<Placement> make_gradient_placement(Scheduler& scheduler);

/// Starts the protocol for a policy with no central queue.
Hunters& attach_hunters(Scheduler& scheduler, gradient::Search search);

/// The policies with no central queue. They find their own nodes, whatever the placement.
std::vector<EnginePolicy> decentralised_policies();

/// Whether the run's nodes exchange messages.
bool runs_protocol(const RunSpec& spec);

}  // namespace egret
