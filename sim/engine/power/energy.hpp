#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// The run's meter, with SimGrid's energy plugin beside it if the user asks for that. Call it before hosts are made.
void attach_meter(Scheduler& scheduler);

}  // namespace egret
