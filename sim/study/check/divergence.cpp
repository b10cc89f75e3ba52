#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "models/core/error.hpp"
#include "sim/output/csv.hpp"
#include "sim/study/check/check.hpp"

namespace egret {
namespace {

struct ScheduledJob {
  double start;
  double finish;
  std::string_view cores;
  std::string_view state;

  bool operator==(const ScheduledJob&) const = default;
};

/// By id, and by occurrence for the logs that repeat an id.
using JobSchedule = std::map<std::pair<std::string_view, int>, ScheduledJob>;

JobSchedule read_schedule(const CsvTable& jobs) {
  const auto [id, start, finish, cores, state] =
      std::array{jobs.column("job_id"), jobs.column("starting_time"), jobs.column("finish_time"),
                 jobs.column("allocated_resources"), jobs.column("final_state")};
  JobSchedule schedule;
  std::map<std::string_view, int> occurrences;
  for (std::size_t row = 0; row < jobs.row_count(); ++row) {
    schedule[{jobs.text(row, id), occurrences[jobs.text(row, id)]++}] = {
        jobs.number(row, start), jobs.number(row, finish), jobs.text(row, cores), jobs.text(row, state)};
  }
  return schedule;
}

struct Divergence {
  bool only_cores;  ///< Such a job is named only if no job's times differ.
  double time;
  std::string_view job;
  std::string_view what;
  std::string before;
  std::string after;
};

Divergence diverge(std::string_view job, const ScheduledJob& before, const ScheduledJob& after) {
  const double start = std::min(before.start, after.start);
  if (before.start != after.start) {
    return {false, start, job, "started at", csv_number(before.start), csv_number(after.start)};
  }
  const double finish = std::min(before.finish, after.finish);
  if (before.finish != after.finish) {
    return {false, finish, job, "ended at", csv_number(before.finish), csv_number(after.finish)};
  }
  if (before.state != after.state) return {false, finish, job, "ended as", quote(before.state), quote(after.state)};
  return {true, before.start, job, "ran on cores", quote(before.cores), quote(after.cores)};
}

}  // namespace

std::optional<std::string> first_divergence(const std::filesystem::path& baseline,
                                            const std::filesystem::path& result) {
  const CsvTable baseline_jobs(baseline);
  const CsvTable result_jobs(result);
  JobSchedule unmatched = read_schedule(result_jobs);
  std::optional<Divergence> first;
  const auto consider = [&](Divergence found) {
    if (!first || std::tie(found.only_cores, found.time) < std::tie(first->only_cores, first->time)) {
      first = std::move(found);
    }
  };
  for (const auto& [key, before] : read_schedule(baseline_jobs)) {
    const auto after = unmatched.extract(key);
    if (after.empty()) {
      consider({false, before.start, key.first, "started at", csv_number(before.start), "never"});
    } else if (before != after.mapped()) {
      consider(diverge(key.first, before, after.mapped()));
    }
  }
  for (const auto& [key, after] : unmatched) {
    consider({false, after.start, key.first, "started at", "no time", csv_number(after.start)});
  }
  if (!first) return std::nullopt;
  return fmt::format("First job that diverged: {} {} {} in the baseline, and {} in the result.", quote(first->job),
                     first->what, first->before, first->after);
}

}  // namespace egret
