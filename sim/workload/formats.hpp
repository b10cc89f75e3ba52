#pragma once

// The readers of logs, and how read_workload() tells which one a file needs.

#include <optional>
#include <string_view>

#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/text/text_input.hpp"

namespace egret {

/// Reads the Standard Workload Format, version 2.2.
Workload read_swf(TextInput& input, const Settings& settings);

inline const Parameter<std::string> kSacctColumns(
    {.name = "workload.columns",
     .help = "The columns of a table without a header, in sacct's names, separated by commas.",
     .used_by = "on an sacct log that has no header"});

/// Whether a file that starts so came from Slurm's sacct, even if with options that read_sacct() refuses.
bool looks_like_sacct(std::string_view start);

/// Reads sacct's output as a table, parsable or aligned. `cluster` is as for read_workload().
Workload read_sacct(TextInput& input, const Settings& settings, std::string_view cluster = {});

/// Reads the output of `sacct --json`.
Workload read_sacct_json(const JsonField& root, const std::string& file, const Settings& settings,
                         std::string_view cluster = {});

/// Whether a file that starts so has records such as "10/01/2017 00:01:38;E;7.server;user=ann ...".
bool looks_like_pbs(std::string_view start);

/// Reads the accounting log of PBS Professional, OpenPBS or Torque.
Workload read_pbs(TextInput& input, const Settings& settings);

/// What a text that starts so is, and what to do, if it is something that Egret knows and does not read as a workload.
std::optional<std::string_view> other_kind_of_text(std::string_view start);

/// Whether the first lines have SWF's comments, or its rows of numbers.
bool looks_like_swf(std::string_view start);
/// Whether one of them is mostly numbers, so that advice on SWF may help.
bool has_row_of_numbers(std::string_view start);

}  // namespace egret
