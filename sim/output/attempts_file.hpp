#pragma once

#include <future>

#include "sim/output/job_table.hpp"

namespace egret {

/// attempts.csv: a row like those of jobs.csv for each attempt but a job's last, in the order in which they ended. A
/// second thread writes them while the simulation goes on. With no such attempt, there is no file.
class AttemptsFile {
 public:
  AttemptsFile(const Workload& workload, const Cluster& cluster, std::filesystem::path file)
      : workload_(workload), cluster_(cluster), file_(std::move(file)) {}

  void add(const EndedAttempt& attempt);
  /// Writes the rest, and closes the file.
  void finish();

 private:
  struct alignas(64) Batch {             // Two threads each use one, and must not share a cache line.
    std::vector<EndedAttempt> attempts;  ///< Of their cores, only the numbers of ranges hold.
    std::vector<CoreRange> cores;        ///< End to end.
  };

  void hand_over();
  void write(const Batch& batch);

  const Workload& workload_;
  const Cluster& cluster_;
  std::filesystem::path file_;
  std::optional<JobTable> table_;
  std::optional<OutputFile> output_;
  Batch filling_;
  Batch writing_;
  RowWriter rows_;
  std::future<void> second_thread_;  ///< Last, so that it is waited for before the rest is destroyed.
};

}  // namespace egret
