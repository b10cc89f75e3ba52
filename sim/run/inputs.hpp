#pragma once

#include "models/replay/workload.hpp"
#include "sim/engine/run_spec.hpp"
#include "sim/platform/platform.hpp"

namespace egret {

/// The inputs of a run, read and transformed. It holds the process's one SimGrid engine.
struct Inputs {
  Workload workload;
  Platform platform;
};

/// With times counted from the log's first instant, as every command of the program simulates them.
Inputs load_inputs_from_origin(const RunSpec& spec);
/// With times on the log's own clock, whose origin then has a part in rounding.
Inputs load_inputs(const RunSpec& spec);

}  // namespace egret
