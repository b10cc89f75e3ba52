#pragma once

#include <filesystem>

#include "models/replay/outcome.hpp"
#include "sim/run/inputs.hpp"

namespace egret {

/// Writes every file of a run but its manifest.
void write_results(const RunSpec& spec, const Inputs& inputs, const Outcome& outcome,
                   const std::filesystem::path& folder);

}  // namespace egret
