#pragma once

#include "sim/engine/scheduler.hpp"
#include "sim/engine/tasks/activities.hpp"

namespace egret {

/// Gives each subprogram its user's request when it is submitted, and its script when it is started.
std::unique_ptr<Execution> make_program_execution(Scheduler& scheduler, Activities& activities);

}  // namespace egret
