#pragma once

#include "models/policies/registry.hpp"
#include "sim/engine/scheduler.hpp"

namespace egret {

/// Both come after the site, and after whatever runs jobs in SimGrid. Checkpoints come first.
void attach_checkpoints(Scheduler& scheduler);
void attach_power(Scheduler& scheduler, const PolicyTraits& traits);

/// The policy as `policy.strategy=carbon` has it, or else as it is.
std::unique_ptr<Policy> follow_strategy(Scheduler& scheduler, std::unique_ptr<Policy> policy);

}  // namespace egret
