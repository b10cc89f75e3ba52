#pragma once

#include "sim/engine/power/energy.hpp"

namespace egret {

/// Runs a workload's TaskProfiles as SimGrid's parallel tasks. `meter` may be null.
std::unique_ptr<Execution> make_batsim_execution(Scheduler& scheduler, EnergyMeter* meter);

}  // namespace egret
