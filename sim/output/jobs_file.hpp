#pragma once

#include <filesystem>
#include <memory>

#include "models/replay/outcome.hpp"
#include "sim/output/metrics.hpp"

namespace egret {

/// jobs.csv, which a second thread can write while the simulation goes on.
class JobsFile {
 public:
  JobsFile(const Workload& workload, const Cluster& cluster, const std::filesystem::path& file);
  ~JobsFile();

  /// Begins on the jobs that are done, if there are enough in a row and the thread is free. Not for a run with
  /// extensions that may add columns at its end.
  /// That thread also adds them to `summary`, which nothing else may touch until after wait().
  void write_ahead(const Outcome& so_far, Summary* summary = nullptr);
  void wait();
  /// Writes the rest, and closes the file.
  void finish(const Outcome& outcome);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace egret
