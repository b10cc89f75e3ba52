#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "models/core/cluster.hpp"
#include "sim/workload/workload.hpp"

namespace egret {

/// Why a job can never run.
inline constexpr std::string_view kTooManyCores = "needs more cores than the machine has";
inline constexpr std::string_view kTooMuchMemory = "needs more memory than the nodes have";

enum class JobState : std::uint8_t { kPending, kWaiting, kRunning, kCompleted, kKilled, kFailed, kRejected };

/// What happened to a job. For one that was requeued, this is its last attempt.
struct JobRecord {
  Seconds start = 0;
  Seconds run_time = 0;   ///< On the nodes that it had.
  float estimate = 0;     ///< Seconds at the reference speed: what the policy expected when it started the job.
  float search_time = 0;  ///< Seconds of its wait that went into finding nodes.
  std::uint32_t first_range = 0;
  std::uint32_t range_count = 0;
  std::uint16_t attempts = 0;
  std::uint8_t slowest_class = 0;
  JobState state = JobState::kPending;

  bool ran() const { return state == JobState::kCompleted || state == JobState::kKilled || state == JobState::kFailed; }
};

/// All that a simulation leaves behind.
struct Outcome {
  std::vector<JobRecord> records;  ///< By JobId.
  std::vector<CoreRange> ranges;   ///< The cores of all records, end to end.
  std::vector<DroppedJob> rejected;

  /// More for summary.json, by dotted name, such as "gradient.messages". One replaces a metric of the same name.
  std::map<std::string, std::variant<std::int64_t, double>> metrics;
  std::map<std::string, std::vector<double>> columns;  ///< More for jobs.csv, each by JobId.
  std::map<std::string, std::string> files;            ///< More for the result folder: name and contents.
  std::vector<std::string> notices;                    ///< One line each, for the user.

  std::span<const CoreRange> cores(const JobRecord& record) const {
    return {ranges.data() + record.first_range, record.range_count};
  }
};

}  // namespace egret
