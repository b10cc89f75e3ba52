#pragma once

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// Multiplies each job's priority by those that the file `policy.priorities` gives its id, its user and its queue.
void apply_priorities(Workload& workload, const Settings& settings);

}  // namespace egret
