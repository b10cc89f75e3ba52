#pragma once

#include "models/policies/slurm/controller.hpp"
#include "models/policies/slurm/timer.hpp"

namespace egret::slurm {

/// Slurm's backfill scheduler: in order, it starts each job that delays no earlier one, and reserves whole nodes for
/// the others. `resolution` has the times to which reservations are rounded down. Returns false if no job had room
/// even before anything was reserved, so that the mere passing of time will start none.
bool run_backfill_pass(Controller& controller, const Timer& resolution);

}  // namespace egret::slurm
