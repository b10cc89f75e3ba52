#pragma once

#include "models/replay/outcome.hpp"

namespace egret {

/// The log's own schedule, as if a policy had made it. A log without starts is an InputError.
Outcome recorded_outcome(const Workload& workload, const Cluster& cluster);

}  // namespace egret
