#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/slurm/field.hpp"

namespace egret::slurm {

struct Line {
  std::string text;   ///< Trimmed, and not empty.
  std::string where;  ///< "FILE:LINE".
  bool is_indented;
};

/// Of a file's bytes, less the empty ones and those that are only a comment.
std::vector<Line> split_lines(const std::string& bytes, const std::string& file_name);
std::vector<Line> read_lines(const std::filesystem::path& file);

/// The KEY of a text that starts with KEY=, or nothing.
std::string_view leading_key(std::string_view text);
/// The FILE of "Include FILE", or nothing.
std::string_view included_name(std::string_view line);

struct ConfRecords {
  std::vector<Record> records;  ///< A setting of the whole cluster is a record with only a head.
  std::vector<std::filesystem::path> included;
};

/// The syntax of slurm.conf. Included files are looked for in `folder`.
ConfRecords parse_conf(const std::vector<Line>& lines, const std::filesystem::path& folder, Remarks& remarks);

/// The output of `scontrol show`, with or without -o. A record begins at a line that starts with one of `heads`, which
/// are parted by blanks.
std::vector<Record> parse_listing(const std::vector<Line>& lines, std::string_view heads);

/// The rows of a table that one of Slurm's commands printed with -P, perhaps saved by a spreadsheet. `required` are the
/// columns that it must have, parted by bars, and `command` is for messages.
std::vector<Record> read_parsable(const std::filesystem::path& file, std::string_view required,
                                  std::string_view command);

}  // namespace egret::slurm
