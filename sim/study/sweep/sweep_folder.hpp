#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sim/run/process_pool.hpp"
#include "sim/system/interruption.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

/// The same for runs that give the same results: a hash of the inputs' contents, the parameters and the program.
std::string run_identity(const RunSpec& spec);

/// Where a sweep keeps its runs, by identity. Everything appears by a rename, so any number of processes may work in
/// one folder, and any may be killed.
class SweepFolder {
 public:
  /// Refuses a folder that holds something else.
  static void check(const std::filesystem::path& path);
  static std::string run_folder(const std::string& identity) { return "runs/" + identity; }
  static bool has_run(const std::filesystem::path& path, const std::string& identity);

  explicit SweepFolder(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  /// For files that this process alone needs.
  const std::filesystem::path& scratch() const { return scratch_.path(); }
  /// Waits until no other whole sweep works here, so that two do not repeat each other's runs.
  void take_turn(const std::function<void()>& on_wait);

  /// Simulates in this process. Returns the run's notices, one a line.
  std::string execute(const RunSpec& spec, const std::string& identity) const;
  /// Notes how an attempt ended. A failure is remembered until the run succeeds.
  void record(const std::string& identity, const TaskEnd& end) const;
  std::optional<TaskEnd> failure(const std::string& identity) const;

 private:
  std::filesystem::path path_;
  /// Its advisory lock is held by this process and its forks, until the last of them lets go or dies.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> turn_;
  ScratchFolder scratch_;
};

}  // namespace egret
