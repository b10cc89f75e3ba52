#pragma once

#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/workload/text_input.hpp"

namespace egret {

inline const Parameter<std::string> kSacctColumns(
    {.name = "workload.columns",
     .help = "The columns of a table without a header, in sacct's names, separated by commas.",
     .used_by = "on an sacct log that has no header"});

/// Whether a file that starts so came from Slurm's sacct, even if with options that read_sacct() refuses.
bool looks_like_sacct(std::string_view start);

/// Reads sacct's output as a table, parsable or aligned.
Workload read_sacct(TextInput& input, const Settings& settings);

/// Reads the output of `sacct --json`.
Workload read_sacct_json(const JsonField& root, const std::string& file, const Settings& settings);

}  // namespace egret
