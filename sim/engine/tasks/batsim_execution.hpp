#pragma once

#include "sim/engine/scheduler.hpp"
#include "sim/engine/tasks/activities.hpp"

namespace egret {

/// Runs a workload's TaskProfiles as SimGrid's parallel tasks.
std::unique_ptr<Execution> make_batsim_execution(Scheduler& scheduler, Activities& activities);

}  // namespace egret
