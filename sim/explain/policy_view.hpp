#pragma once

#include <string_view>

#include "models/core/json.hpp"
#include "sim/engine/run_spec.hpp"

namespace egret {

/// Repeats a run in this process, which can be done once, and returns what its policy thought of one job when it
/// started it (see Policy::explain). Under any policy, "start" is the time of that decision.
Json explain_job(const RunSpec& spec, std::string_view job_name);

}  // namespace egret
