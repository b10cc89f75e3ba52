#pragma once

#include <vector>

#include "sim/engine/simulation.hpp"

namespace egret {

/// Adds the accounting of energy, and for a workload of programs their shaping and execution.
void attach_programs(Scheduler& scheduler);

/// The policies that plan graphs of subprograms.
std::vector<EnginePolicy> program_policies();

}  // namespace egret
