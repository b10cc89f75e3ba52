#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "models/core/demand.hpp"
#include "models/replay/workload.hpp"

namespace egret {

enum class JobState : std::uint8_t { kPending, kWaiting, kRunning, kCompleted, kKilled, kFailed, kRejected };

/// One attempt to run a job.
struct JobRecord {
  Seconds start = 0;
  Seconds run_time = 0;   ///< On the nodes that it had.
  float estimate = 0;     ///< Seconds at the reference speed: what the policy expected when it started the job.
  float search_time = 0;  ///< Seconds of its wait that went into finding nodes.
  std::uint32_t first_range = 0;
  std::uint32_t range_count = 0;
  std::uint16_t attempts = 0;
  std::uint16_t slowest_class = 0;
  JobState state = JobState::kPending;

  bool ran() const { return state == JobState::kCompleted || state == JobState::kKilled || state == JobState::kFailed; }
};

/// An attempt after which its job was queued again.
struct LostAttempt {
  JobRequest request;  ///< As it ran.
  JobRecord record;
  bool was_stopped;  ///< By the policy. Otherwise it lost a node.
};

/// Of Outcome::columns: the seconds of a job's earlier attempts that checkpoints saved, and that count as its run.
inline constexpr const char* kSavedTimeColumn = "saved_time";

/// All that a simulation leaves behind.
struct Outcome {
  std::vector<JobRecord> records;  ///< By JobId: the last attempts.
  std::vector<CoreRange> ranges;   ///< The cores of all records, end to end.
  std::vector<DroppedJob> rejected;

  /// More for summary.json, by dotted name, such as "gradient.messages". One replaces a metric of the same name.
  std::map<std::string, std::variant<std::int64_t, double>> metrics;
  std::map<std::string, std::vector<double>> columns;  ///< More for jobs.csv, each by JobId.
  std::map<std::string, std::string> files;            ///< More for the result folder: name and contents.
  std::vector<std::string> notices;                    ///< One line each, for the user.

  std::vector<LostAttempt> lost_attempts{};  ///< In the order in which they ended.
  std::map<JobId, JobRequest> molded{};      ///< The jobs that last ran in another shape than they asked for.

  /// The job's request, as its last attempt ran.
  const JobRequest& as_run(const JobRequest& job) const {
    const auto found = molded.find(job.id);
    return found == molded.end() ? job : found->second;
  }
  std::span<const CoreRange> cores(const JobRecord& record) const {
    return {ranges.data() + record.first_range, record.range_count};
  }
};

}  // namespace egret
