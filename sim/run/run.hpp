#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/engine/scheduler.hpp"
#include "sim/run/inputs.hpp"

namespace egret {

/// Simulates in this process, which can be done once, and writes the result folder whole or not at all. Returns the
/// notices for the user.
std::vector<std::string> run(const RunSpec& spec, const std::filesystem::path& out,
                             const Scheduler::Progress& progress = {});

}  // namespace egret
