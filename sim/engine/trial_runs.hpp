#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// If the scheduler's policy makes trial runs, marks the jobs that opt out, and has the run report the waste.
void attach_trials(Scheduler& scheduler);

}  // namespace egret
