#pragma once

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/workload/text_input.hpp"

namespace egret {

/// Reads the Standard Workload Format, version 2.2.
Workload read_swf(TextInput& input, const Settings& settings);

}  // namespace egret
