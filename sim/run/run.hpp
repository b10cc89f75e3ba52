#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/run/own_files.hpp"
#include "sim/world/inputs.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// Simulates in this process, which can be done once, and writes the result folder whole or not at all. Returns the
/// notices for the user. Afterwards `spec.settings` knows which settings were not read.
std::vector<std::string> run(const RunSpec& spec, const std::filesystem::path& out,
                             const ProgressListener& progress = {});

/// The files that a run will write, as far as its settings tell them. It tries them out below `scratch`.
FileNames foreseen_files(const RunSpec& spec, const std::filesystem::path& scratch);

}  // namespace egret
