#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace egret::slurm {

inline constexpr std::size_t kMaxFileBytes = std::size_t{1} << 26;

struct Line {
  std::string text;   ///< Trimmed, and not empty.
  std::string where;  ///< "FILE:LINE".
  bool is_indented;
};

/// Of a file's bytes, less the empty ones and those that are only a comment.
std::vector<Line> split_lines(const std::string& bytes, const std::string& file_name);
std::vector<Line> read_lines(const std::filesystem::path& file);

}  // namespace egret::slurm
