#include "sim/engine/programs/programs.hpp"

namespace egret {

void attach_programs(Scheduler& /*scheduler*/) {}

std::vector<EnginePolicy> program_policies() { return {}; }

}  // namespace egret
