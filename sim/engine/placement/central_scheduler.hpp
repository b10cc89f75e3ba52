#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// Whether the central scheduler takes time, sends messages or fails.
bool has_central_costs(Scheduler& scheduler);

/// Passes each job on to `inner` once the scheduler has decided on it and its launch has arrived.
std::unique_ptr<Placement> make_central_scheduler(Scheduler& scheduler, std::unique_ptr<Placement> inner);

}  // namespace egret
