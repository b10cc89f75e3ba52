#pragma once

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/workload/text_input.hpp"

namespace egret {

/// Whether a file that starts so has records such as "10/01/2017 00:01:38;E;7.server;user=ann ...".
bool looks_like_pbs(std::string_view start);

/// Reads the accounting log of PBS Professional, OpenPBS or Torque.
Workload read_pbs(TextInput& input, const Settings& settings);

}  // namespace egret
