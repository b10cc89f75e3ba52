#pragma once

#include <string>

#include "models/core/parameter.hpp"

namespace egret {

/// XML, Slurm's configuration, or JSON with a key that only platforms have. A pipe cannot be read twice, so it is taken
/// for a workload.
bool is_platform_file(const std::string& file);

/// What `egret inspect` prints of a platform.
void inspect_platform(const std::string& file, const Settings& settings, bool as_json);

}  // namespace egret
