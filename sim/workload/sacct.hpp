#pragma once

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/workload/text_input.hpp"

namespace egret {

/// Whether a file that starts so came from Slurm's sacct, even if with options that read_sacct() refuses.
bool looks_like_sacct(std::string_view start);

/// Reads the output of `sacct --parsable2`.
Workload read_sacct(TextInput& input, const Settings& settings);

}  // namespace egret
