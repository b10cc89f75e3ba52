#pragma once

#include <filesystem>

#include "sim/slurm/field.hpp"

namespace egret::slurm {

/// The rows of a table that one of Slurm's commands printed with -P, perhaps saved by a spreadsheet. `required` are the
/// columns that it must have, parted by bars, and `command` is for messages.
std::vector<Record> read_parsable(const std::filesystem::path& file, std::string_view required,
                                  std::string_view command);

}  // namespace egret::slurm
