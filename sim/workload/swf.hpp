#pragma once

#include "models/core/parameter.hpp"
#include "sim/workload/text_input.hpp"
#include "sim/workload/workload.hpp"

namespace egret {

/// Reads the Standard Workload Format, version 2.2.
Workload read_swf(TextInput& input, const Settings& settings);

}  // namespace egret
