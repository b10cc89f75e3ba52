#pragma once

#include <algorithm>
#include <boost/range/irange.hpp>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/containers.hpp"
#include "models/core/job.hpp"
#include "models/core/sizes.hpp"
#include "models/core/time_zone.hpp"

namespace egret {

/// Strings stored end to end, so that millions of short ones stay small.
class NameTable {
 public:
  NameId add(std::string_view name) {
    letters_ += name;
    ends_.push_back(static_cast<std::uint32_t>(letters_.size()));
    return static_cast<NameId>(ends_.size() - 1);
  }

  std::string_view operator[](NameId id) const {
    const std::uint32_t begin = id == 0 ? 0 : ends_[id - 1];
    return {letters_.data() + begin, ends_[id] - begin};
  }

  std::size_t size() const { return ends_.size(); }

  std::vector<std::string> all() const {
    return map_to_vector(boost::irange<NameId>(size()), [this](NameId id) { return std::string((*this)[id]); });
  }

  /// It looks at each in turn.
  std::optional<NameId> find(std::string_view name) const {
    for (NameId id = 0; id < size(); ++id) {
      if ((*this)[id] == name) return id;
    }
    return std::nullopt;
  }

 private:
  std::string letters_;
  std::vector<std::uint32_t> ends_;
};

/// A request, and the truth that no policy sees.
struct Job {
  JobRequest request;
  Seconds run_time = 0;            ///< At the reference speed. Above the limit: the job is killed there.
  float used_memory_per_core = 0;  ///< Bytes. 0: the log does not say.
  std::uint32_t line = 0;          ///< In the file; in a JSON file, the position in the list from 1.
};

/// `job` is submitted `delay` after the last of its predecessors has come so far, and no earlier than its own
/// submission time.
struct Dependency {
  enum class After : std::uint8_t { kArrival, kStart, kEnd };

  JobId job;
  JobId predecessor;
  Seconds delay = 0;
  After after = After::kEnd;
  bool suffices = false;  ///< The first of the job's predecessors is enough. All of its dependencies say so, or none.
  bool is_next_attempt = false;  ///< The two are one job of the log.
};

/// A record that does not run.
struct DroppedJob {
  std::string job_name;
  std::uint32_t line = 0;
  std::string reason;  ///< The same words for the same cause, since the summary counts by reason.
};

/// What a job does on each of its cores, where the file gives no run time.
struct ParallelWork {
  JobId job;
  double flops;
  double bytes;  ///< Sent to each other core.
};

/// The tasks of a job array, of which only so many may wait or run at a time.
struct JobArray {
  int most_active;
  std::vector<JobId> tasks{};
};

/// What the logged machine's own scheduler did with a job. Like the run time, no policy sees it.
struct RecordedRun {
  Seconds start = kNever;  ///< On the log's own clock. kNever: the log does not say.
  Seconds wait = 0;
  std::optional<NameId> nodes{};  ///< In Workload::node_lists.
};

/// A job that was submitted some time before it became eligible.
struct Hold {
  std::uint32_t line;
  float seconds;
};

/// What it takes to make a log's users react to the schedule. See Sessions.
struct Feedback {
  Seconds session_gap = 0;
  /// By ascending Job::line: from each job's submission to its end, in the log.
  std::vector<std::pair<std::uint32_t, Seconds>> turnarounds{};
  /// Of a resampled log, in which sessions depend only on those of their own week.
  Seconds first_week = 0;
  Seconds week = kNever;
  std::vector<Seconds> logged_submits{};  ///< By JobId, once a replay has the workload.
};

/// "7" for an accounting log's "7_3" and "7[3].server". Empty for a job of no array.
inline std::string_view array_of(std::string_view id) {
  const std::size_t end = id.find_first_of("_[");
  return id.substr(0, end == std::string_view::npos ? 0 : end);
}

struct ProgramSet;
struct TaskProfiles;

struct Workload {
  std::string name;       ///< The file's name without folder and extensions.
  std::string format;     ///< Of the file: "SWF", "sacct", "Batsim" and so on.
  std::vector<Job> jobs;  ///< By submission time, then file order; jobs[i].request.id is i.
  NameTable job_names;    ///< By JobId: the ids as the file spells them.
  NameTable users;
  NameTable executables;
  NameTable queues;
  std::vector<Dependency> dependencies;
  std::vector<ParallelWork> work;              ///< transform_workload() turns it into run times.
  std::shared_ptr<const ProgramSet> programs;  ///< Set when the jobs are subprograms.

  int processors = 0;               ///< The logged machine's size: MaxProcs, else MaxNodes, else the widest job.
  Seconds measured_from = -kNever;  ///< Jobs submitted earlier are warm-up.

  std::vector<DroppedJob> skipped;
  std::map<std::string, std::int64_t> repairs;  ///< How many records needed each repair.
  std::vector<std::string> notices;             ///< One line each, for the user.

  ShapeTable shapes{};
  /// The time on the log's own clock from which every instant here and in the simulation is counted. Only what users
  /// write or read has it added, so no result depends on it.
  Seconds origin = 0;

  std::vector<JobArray> arrays{};
  std::vector<std::vector<JobId>> joint_jobs{};  ///< The parts of each heterogeneous job, which start together.
  std::vector<RecordedRun> recorded{};           ///< By JobId, as far as there are any.
  NameTable node_lists{};                        ///< As Slurm's hostlists.
  /// Earlier jobs were running or waiting when the export began. They bring no load, and are not measured.
  Seconds export_start = -kNever;
  /// A job that the logged machine let run this much past its limit ends there too, but counts as completed.
  Seconds grace = 0;
  // These go by ascending Job::line, which no selection or resampling changes.
  std::vector<Hold> holds{};
  std::vector<std::uint32_t> preempted_lines{};    ///< Of the attempts that the log's own scheduler preempted.
  std::vector<std::uint32_t> unfinished_lines{};   ///< Of the jobs that were still running when the log was made.
  TimeZone zone{};                                 ///< Of the dates that go with it.
  std::shared_ptr<const TaskProfiles> profiles{};  ///< Set when any job of a Batsim workload is more than a delay.
  std::optional<Seconds> unix_start_time{};        ///< Of an SWF header: when the log's clock read 0.
  std::vector<Flexibility> flexibility{};          ///< By JobId. Empty: all are rigid.
  double efficiency = 1;                           ///< Of a flexible job, at its logged size.
  double size_range = 1;                           ///< The factor by which its size may move either way.
  std::optional<Feedback> feedback{};
  bool is_selection = false;  ///< Jobs of the file have been left out.

  /// Whether any of its jobs may have a logged run time.
  bool is_log() const { return format != "Batsim" && format != "programs"; }
  /// Whether it comes from a batch system's accounting: sacct, PBS or a mapped table.
  bool is_accounting() const { return format == "sacct" || format == "PBS" || format == "table"; }
  RecordedRun recorded_run(JobId job) const { return job < recorded.size() ? recorded[job] : RecordedRun(); }
  bool was_preempted(const Job& job) const { return std::ranges::binary_search(preempted_lines, job.line); }
  bool is_unfinished(JobId job) const {
    return !unfinished_lines.empty() && std::ranges::binary_search(unfinished_lines, jobs[job].line);
  }
  /// The others run, but stay out of the metrics.
  bool is_measured(const JobRequest& job) const {
    const bool may_have_moved = feedback && !feedback->logged_submits.empty();
    return (may_have_moved ? feedback->logged_submits[job.id] : job.submit) >= measured_from && !is_unfinished(job.id);
  }
  Seconds time_held(const Job& job) const {
    const auto hold = std::ranges::lower_bound(holds, job.line, {}, &Hold::line);
    return hold != holds.end() && hold->line == job.line ? hold->seconds : 0;
  }

  /// An instant of the log's clock, such as a failure's. Like the results, it is kept to the microsecond.
  Seconds from_log_clock(Seconds time) const {
    const Seconds since = time - origin;
    return origin == 0 || since == std::floor(since) ? since : std::round(since * 1e6) / 1e6;
  }
};

}  // namespace egret
