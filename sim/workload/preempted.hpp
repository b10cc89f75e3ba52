#pragma once

#include <functional>

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// Applies `workload.preempted`. `run_preempts` is asked only if that is unset and the log has a preempted attempt.
void settle_preempted_attempts(Workload& workload, const Settings& settings, const std::function<bool()>& run_preempts);

}  // namespace egret
