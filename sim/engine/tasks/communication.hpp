#pragma once

#include "sim/engine/tasks/activities.hpp"
#include "sim/engine/tasks/logged_execution.hpp"

namespace egret {

/// Whether the `execution.*` parameters make logged jobs communicate. It reads none of them.
bool jobs_communicate(const Settings& settings);
/// By those parameters. Empty if no job communicates.
Communicator make_communication(Scheduler& scheduler, Activities& activities);

}  // namespace egret
