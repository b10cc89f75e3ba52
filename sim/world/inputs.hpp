#pragma once

#include "models/replay/workload.hpp"
#include "sim/platform/platform.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// The inputs of a run, read and transformed. They are the same under every policy.
struct Inputs {
  Workload workload;
  std::shared_ptr<Platform> platform;
};

/// make_platform(), or load_platform() where SimGrid is at hand.
using PlatformMaker = std::unique_ptr<Platform> (*)(const PlatformFile&, const Settings&, PlatformUse);

/// With times counted from the log's first instant.
Inputs load_inputs(const RunSpec& spec, PlatformMaker make);

}  // namespace egret
