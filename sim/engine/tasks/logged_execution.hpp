#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// Runs logged jobs that communicate, or whose nodes have background load. Null if the run has neither.
std::unique_ptr<Execution> make_logged_execution(Scheduler& scheduler);

}  // namespace egret
