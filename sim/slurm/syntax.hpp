#pragma once

#include "sim/slurm/lines.hpp"
#include "sim/slurm/remarks.hpp"

namespace egret::slurm {

inline constexpr int kMaxIncludeDepth = 16;
inline constexpr std::size_t kMaxIncludedFiles = 1000;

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

}  // namespace egret::slurm
