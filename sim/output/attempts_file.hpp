#pragma once

#include <future>
#include <list>

#include "sim/output/job_table.hpp"

namespace egret {

/// attempts.csv: a row like those of jobs.csv for each attempt but a job's last, in the order in which they ended. A
/// second thread writes them while the simulation goes on. With no such attempt, there is no file.
class AttemptsFile {
 public:
  AttemptsFile(const Workload& workload, const Cluster& cluster, std::filesystem::path file)
      : workload_(workload), cluster_(cluster), file_(std::move(file)) {}
  ~AttemptsFile();

  /// For each of the outcome's earlier attempts in turn.
  void add(const EndedAttempt& attempt, const Outcome& so_far);
  /// Writes the rest, and closes the file.
  void finish(const Outcome& outcome);

 private:
  struct Batch {
    std::vector<EndedAttempt> attempts;  ///< Of their cores, only the numbers of ranges hold.
    std::vector<CoreRange> cores;        ///< End to end.
    std::vector<Seconds> saved_before;
    std::shared_future<void> written;
  };

  void begin_batch(const Outcome& so_far);
  void hand_over_first(const Outcome& outcome);
  void write(const Batch& batch, std::span<const JobHistory> histories);

  const Workload& workload_;
  const Cluster& cluster_;
  std::filesystem::path file_;
  std::optional<JobTable> table_;
  std::optional<OutputFile> output_;
  std::list<Batch> waiting_;     ///< Until their jobs are done, since a failure may yet lose the work that they kept.
  std::size_t handed_over_ = 0;  ///< Attempts.
  std::vector<Seconds> saved_times_;  ///< Of those, by job.
  std::list<Batch> writing_;          ///< One after the other.
  RowWriter rows_;
};

}  // namespace egret
