#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <initializer_list>

#include "models/core/file.hpp"
#include "sim/workload/load.hpp"
#include "tests/refusal.hpp"

namespace egret {

using Assignments = std::initializer_list<std::string_view>;

inline Settings settings_of(Assignments assignments) {
  Settings settings;
  for (const std::string_view assignment : assignments) settings.assign(assignment);
  return settings;
}

inline std::string sample_text(const std::string& name) {
  return read_file(std::filesystem::path(EGRET_SOURCE_DIR) / "tests/samples" / name, 1 << 20);
}

/// Reads `text` from a file whose name ends in "log".
inline Workload read_log_text(std::string_view text, Assignments assignments = {}) {
  struct TemporaryFile {
    std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("egret-{}.log", getpid());
    ~TemporaryFile() { unlink(path.c_str()); }
  } const file;
  write_file(file.path, text);
  return read_workload(file.path, settings_of(assignments));
}

inline testing::AssertionResult log_is_refused(std::string_view text, std::string_view words) {
  return is_refused([&] { read_log_text(text); }, words);
}

/// "name submit run_time cores limit" of each job, for short expectations.
inline std::string job_lines(const Workload& workload) {
  std::string lines;
  for (const auto& [request, run_time, used_memory, line] : workload.jobs) {
    lines += fmt::format("{}{} {} {} {} {}", lines.empty() ? "" : ", ", workload.job_names[request.id], request.submit,
                         run_time, request.cores, request.limit == kYear ? "none" : fmt::format("{}", request.limit));
  }
  return lines;
}

}  // namespace egret
