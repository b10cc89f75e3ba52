#pragma once

#include <filesystem>
#include <string>

#include "sim/world/run_spec.hpp"

namespace egret {

/// Writes to `out` the model of `file` with each coherence measured on the spec's workload. Returns a report of the
/// changes and of the new convolution structure.
std::string estimate_log_coherence(const std::string& file, const RunSpec& spec, const std::filesystem::path& out);

}  // namespace egret
