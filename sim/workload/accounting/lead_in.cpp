#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "sim/text/cells.hpp"
#include "sim/workload/accounting/accounting.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

const Parameter<std::string> kExportStart(
    {.name = "workload.export_start",
     .help = "When the export began (sacct's --starttime), or none. Earlier jobs are carried in, and not measured. "
             "Unset: the first end, if the log shows that jobs from before it are missing.",
     .used_by = "on an accounting log: sacct's, PBS's or a table"});
const Parameter<std::string> kPreemptedAttempts(
    {.name = "workload.preempted",
     .help = "Replay each attempt that the log's scheduler preempted as a job, or merge the attempts into one job with "
             "the first's submission and the last's run time. Unset: merge if the site preempts.",
     .choices = {"replay", "merge"},
     .used_by = "on a log with preempted attempts"});

constexpr Seconds kShortestLeadIn = 6 * 3600;
constexpr double kThinning = 4;

/// Whether jobs arrive far more thinly before the first end than after it. A quiet start looks the same.
bool begins_thinly(const Workload& workload, Seconds first_end) {
  constexpr double kFewestJobsToTell = 20;
  const auto before = static_cast<double>(jobs_before(workload, first_end));
  const double after = static_cast<double>(workload.jobs.size()) - before;
  const Seconds lead_in = first_end - workload.jobs.front().request.submit;
  const Seconds rest = workload.jobs.back().request.submit - first_end;
  return after >= kFewestJobsToTell && lead_in >= kShortestLeadIn && kThinning * before * rest < after * lead_in;
}

/// Batch systems number jobs as they come. So if a log has a far smaller share of the numbers up to the job `next` than
/// of those after it, earlier jobs are missing. Skipped records count, and each task of an array takes a number.
bool lacks_early_ids(const Workload& workload, JobId next) {
  std::vector<std::uint64_t> ids;
  const auto add = [&](std::string_view name) {
    if (std::uint64_t id = 0; std::from_chars(name.data(), name.data() + name.size(), id).ec == std::errc())
      ids.push_back(id);
  };
  for (JobId job = 0; job <= next; ++job) add(workload.job_names[job]);
  if (ids.size() <= next) return false;  // They are not numbers.
  const auto [first, border] = std::ranges::minmax(ids);
  for (JobId job = next + 1; job < workload.jobs.size(); ++job) add(workload.job_names[job]);
  for (const DroppedJob& record : workload.skipped) add(record.job_name);
  const auto share_of = [&](std::uint64_t low, std::uint64_t high) {
    const auto present = std::ranges::count_if(ids, [&](std::uint64_t id) { return id >= low && id <= high; });
    return std::min(1.0, static_cast<double>(present) / (static_cast<double>(high - low) + 1));
  };
  return kThinning * share_of(first, border) < share_of(border, std::ranges::max(ids));
}

/// Beside a thin start, it takes a trace of jobs that the log lacks: their numbers, or a job that waits behind them for
/// hours while the log has nothing running.
bool has_lead_in(const Workload& workload, Seconds first_start, Seconds first_end) {
  if (!begins_thinly(workload, first_end)) return false;
  const bool waits_unexplained =
      first_start < kNever && first_start - workload.jobs.front().request.submit >= kShortestLeadIn;
  return waits_unexplained || lacks_early_ids(workload, static_cast<JobId>(jobs_before(workload, first_end)));
}

Seconds find_export_start(const Workload& workload, Seconds first_start, Seconds first_end, const Settings& settings) {
  const auto given = settings.find(kExportStart);
  if (!given) return has_lead_in(workload, first_start, first_end) ? first_end : -kNever;
  if (*given == "none") return -kNever;
  const auto time = sacct::parse_time_or_date(*given);
  if (!time) {
    throw InputError("{}: cannot read {}; write it as 2024-03-01, 2024-03-01T08:30:00 or none", kExportStart.name(),
                     quote(*given));
  }
  const Seconds start = parse_number(*given) ? *time : workload.zone.instant(*time);
  if (start > workload.jobs.back().request.submit)
    throw InputError("{}={} lies after the last submission; give an earlier time", kExportStart.name(), *given);
  return start;
}

void take_over(Workload& workload, JobId first, JobId later) {
  Job& kept = workload.jobs[first];
  const Job as_submitted = std::exchange(kept, workload.jobs[later]);
  kept.request.id = first;
  kept.request.submit = as_submitted.request.submit;
  kept.line = as_submitted.line;
  workload.skipped.push_back({std::string(workload.job_names[later]), workload.jobs[later].line,
                              "attempt after a preemption, merged into the job's first"});
  const RecordedRun begun = workload.recorded_run(first);
  const RecordedRun last = workload.recorded_run(later);
  if (begun.start < kNever)
    workload.recorded[first] = {last.start, last.start - (begun.start - begun.wait), last.nodes};
}

/// Returns how many attempts were merged into earlier ones.
std::size_t merge_attempts(Workload& workload) {
  auto was_preempted = map_to_vector(workload.jobs, [&](const Job& job) { return workload.was_preempted(job); });
  std::vector<JobId> first_attempt(workload.jobs.size());
  std::iota(first_attempt.begin(), first_attempt.end(), 0);
  std::vector<Dependency> kept;
  for (Dependency link : workload.dependencies) {  // A job's attempts are linked first, and in their order.
    const bool is_merged = link.is_next_attempt && was_preempted[link.predecessor];
    link.predecessor = first_attempt[link.predecessor];
    if (is_merged) {
      take_over(workload, first_attempt[link.job] = link.predecessor, link.job);
    } else {
      kept.push_back(link);
    }
  }
  workload.dependencies = std::move(kept);
  const std::size_t merged =
      std::erase_if(workload.jobs, [&](const Job& job) { return first_attempt[job.request.id] != job.request.id; });
  std::ranges::stable_sort(workload.skipped, {}, &DroppedJob::line);
  renumber_jobs(workload);
  return merged;
}

}  // namespace

std::size_t jobs_before(const Workload& workload, Seconds time) {
  const auto submit = [](const Job& job) { return job.request.submit; };
  return std::ranges::lower_bound(workload.jobs, time, {}, submit) - workload.jobs.begin();
}

std::size_t carried_in(const Workload& workload) { return jobs_before(workload, workload.export_start); }

void close_lead_in(Workload& workload, Seconds first_start, Seconds first_end, const Settings& settings) {
  const Seconds start = workload.export_start = find_export_start(workload, first_start, first_end, settings);
  const auto earlier = std::span(workload.jobs).first(carried_in(workload));
  if (earlier.empty()) return;
  workload.notices.push_back(fmt::format(
      "the export is taken to begin at {}, after a lead-in of {:.1f} days; the {} from before then run or wait at "
      "that time as they did in the log, and are not measured; --set {}=TIME or none changes that",
      sacct::time_text(start), (start - earlier.front().request.submit) / 86400,
      earlier.size() == 1 ? "job" : fmt::format("{} jobs", earlier.size()), kExportStart.name()));
  for (Job& job : earlier) {
    const Seconds started = workload.recorded_run(job.request.id).start;
    if (started < kNever) job.request.submit = std::max(job.request.submit, std::min(started, start - 1));
  }
  std::ranges::stable_sort(earlier, {}, [](const Job& job) { return job.request.submit; });
  renumber_jobs(workload);
}

void settle_preempted_attempts(Workload& workload, const Settings& settings,
                               const std::function<bool()>& site_preempts) {
  const std::size_t preempted = workload.preempted_lines.size();
  if (preempted == 0) return;
  const auto choice = settings.find(kPreemptedAttempts);
  if (choice ? choice == "merge" : site_preempts()) {
    if (const std::size_t cancelled = preempted - merge_attempts(workload); cancelled > 0) {
      workload.notices.push_back(
          fmt::format("{} jobs of the log never ran again after a preemption, so they take only the time that they had",
                      cancelled));
    }
  } else if (!choice) {
    workload.notices.push_back(fmt::format(
        "{} attempts that the log's scheduler preempted run as jobs; --set {}=merge leaves that lost work out",
        preempted, kPreemptedAttempts.name()));
  }
}

}  // namespace egret
