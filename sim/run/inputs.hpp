#pragma once

#include "sim/engine/run_spec.hpp"
#include "sim/platform/platform.hpp"
#include "sim/workload/workload.hpp"

namespace egret {

/// The inputs of a run, read and transformed. It holds the process's one SimGrid engine.
struct Inputs {
  Workload workload;
  Platform platform;
};

Inputs load_inputs(const RunSpec& spec);

}  // namespace egret
