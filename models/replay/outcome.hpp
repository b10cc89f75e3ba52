#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "models/core/demand.hpp"
#include "models/replay/request_table.hpp"
#include "models/replay/workload.hpp"

namespace egret {

enum class JobState : std::uint8_t {
  kPending,
  kWaiting,
  kRunning,
  kRejected,
  kCompleted,
  kKilled,   ///< At its limit.
  kErrored,  ///< It ran to its own end, which was an error.
  kFailed,   ///< It lost a node or was cancelled, and its work with it.
};

/// One attempt to run a job.
struct JobRecord {
  Seconds start = 0;
  Seconds run_time = 0;           ///< On the nodes that it had.
  float estimate = 0;             ///< Seconds at the reference speed: what the policy expected when it started the job.
  float search_time = 0;          ///< Seconds of its wait that went into finding nodes.
  std::uint32_t first_range = 0;  ///< These two are set once the job is done.
  std::uint32_t range_count = 0;
  std::uint16_t attempts = 0;
  std::uint16_t slowest_class = 0;
  JobState state = JobState::kPending;

  bool ran() const { return state >= JobState::kCompleted; }
  bool is_done() const { return state >= JobState::kRejected; }
};

/// Why an attempt ended while its job went on. After the last three the job keeps all of its work.
enum class Interruption : std::uint8_t { kFailure, kStop, kSuspension, kSave, kResize };

inline bool keeps_work(Interruption cause) { return cause >= Interruption::kSuspension; }

/// What the metrics need of an attempt.
struct HeldTime {
  Seconds start;
  Seconds run_time;
  Seconds kept;  ///< The time that it took for the work that was not lost.
  JobId job;
  int cores;  ///< That it held.
};

/// An attempt after which its job was queued again, or went on in another size. There may be millions.
struct EarlierAttempt : HeldTime {
  Seconds saved_time;  ///< As `kept`, with its restart and its checkpoints.
  int size;            ///< The cores that it asked for.
  Interruption cause;
};

/// What the metrics need of a job beside its last attempt.
struct JobHistory {
  std::optional<Seconds> time_alone{};  ///< Where the log and the limit do not tell it.
  Seconds saved_time = 0;               ///< Of its earlier attempts, up to the last checkpoint of each.
  Seconds overhead = 0;                 ///< Of its last attempt: restarting, and writing checkpoints.

  /// What the job is measured against, under every policy.
  Seconds time_alone_of(Seconds run_time, Seconds limit) const {
    return time_alone.value_or(std::min(run_time, limit));
  }
};

/// How a job fared.
struct JobTimes {
  /// `request` is that of the attempt.
  JobTimes(const Job& job, const JobRequest& request, const JobRecord& record, const JobHistory& history)
      : alone(history.time_alone_of(job.run_time, allowed_time(request))),
        wait(std::max(0.0, record.start - request.submit - history.saved_time)),
        turnaround(record.start - request.submit + record.run_time) {}

  double bounded_slowdown() const { return std::max(1.0, turnaround / std::max(alone, kSlowdownBound)); }

  Seconds alone;
  Seconds wait;
  Seconds turnaround;
};

/// All of an EarlierAttempt, which can be had only as it ends.
struct EndedAttempt {
  JobRequest request;  ///< As it ran.
  JobRecord record;
  Interruption cause;
  std::span<const CoreRange> own_cores;
  std::span<const CoreRange> borrowed_cores;
};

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

  std::deque<EarlierAttempt> earlier_attempts{};  ///< In the order in which they ended.
  double earlier_cost = 0;                        ///< Of those, for the jobs that are measured.
  RequestTable molded{};                          ///< The jobs that last ran in another shape than they asked for.

  std::vector<JobHistory> histories{};  ///< By JobId. Empty if no job has one.

  JobHistory history(JobId job) const { return histories.empty() ? JobHistory() : histories[job]; }
  JobTimes times(const Job& job) const {
    return {job, as_run(job.request), records[job.request.id], history(job.request.id)};
  }
  /// The job's request, as its last attempt ran.
  const JobRequest& as_run(const JobRequest& job) const {
    const JobRequest* const found = molded.find(job.id);
    return found != nullptr ? *found : job;
  }
  std::span<const CoreRange> cores(const JobRecord& record) const {
    return {ranges.data() + record.first_range, record.range_count};
  }
  /// Calls visit(HeldTime) for each attempt of each job.
  template <class Visitor>
  void for_each_attempt(Visitor visit) const {
    const auto is_lost = [&](JobId job) { return records[job].state == JobState::kFailed || !records[job].ran(); };
    for (JobId job = 0; job < records.size(); ++job) {
      const JobRecord& last = records[job];
      const Seconds kept = is_lost(job) ? 0 : last.run_time - history(job).overhead;
      if (last.ran()) visit(HeldTime{last.start, last.run_time, kept, job, count_cores(cores(last))});
    }
    for (HeldTime earlier : earlier_attempts) {
      if (is_lost(earlier.job)) earlier.kept = 0;
      visit(earlier);
    }
  }
};

}  // namespace egret
