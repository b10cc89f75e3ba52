#pragma once

#include <filesystem>

#include "models/replay/outcome.hpp"

namespace egret {

/// Writes the jobs as an SWF log of the simulated machine, with the waits and run times that they had there.
void write_swf_schedule(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                        const std::filesystem::path& file);

}  // namespace egret
