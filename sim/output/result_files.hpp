#pragma once

#include <filesystem>
#include <memory>

#include "models/core/json.hpp"
#include "models/replay/outcome.hpp"
#include "sim/output/metrics.hpp"

namespace egret {

inline constexpr const char* kManifestName = "manifest.json";
inline constexpr const char* kShapesName = "shapes.csv";

/// dropped.csv: one row for each record that was skipped or rejected, in the order of the file.
void write_dropped(const Workload& workload, const Outcome& outcome, const std::filesystem::path& file);

/// The contents of cluster.json.
Json describe_cluster(const Cluster& cluster);

/// shapes.csv: what jobs asked for and were allowed, beyond the columns of jobs.csv. A row for each job that ran and
/// was not a plain count of cores on any class. With no such job, there is no file.
void write_shapes(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                  const std::filesystem::path& file);

/// Writes the jobs as an SWF log of the simulated machine, with the waits and run times that they had there.
void write_swf_schedule(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                        const std::filesystem::path& file);

/// jobs.csv: one row for each job that ran, in the order of submission. A second thread can write it while the
/// simulation goes on.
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
