#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/replay/outcome.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/own_files.hpp"
#include "sim/world/inputs.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// Simulates in this process, which can be done once, and writes the result folder whole or not at all. Returns the
/// notices for the user. Afterwards `spec.settings` knows which settings were not read. Without a `store`, the copies
/// of its inputs go into `out`.
std::vector<std::string> run(const RunSpec& spec, const std::filesystem::path& out,
                             const ProgressListener& progress = {}, const std::optional<InputStore>& store = {});

/// The files that a run will write, as far as its settings tell them. It tries them out below `scratch`.
FileNames foreseen_files(const RunSpec& spec, const std::filesystem::path& scratch);

/// The log's own schedule, as if a policy had made it. A log without starts is an InputError.
Outcome recorded_outcome(const Workload& workload, const Cluster& cluster);

}  // namespace egret
