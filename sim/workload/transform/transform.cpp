#include <algorithm>
#include <boost/random/uniform_01.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <cmath>
#include <cstdint>
#include <optional>

#include "models/core/error.hpp"
#include "models/core/random.hpp"
#include "models/replay/workload.hpp"
#include "sim/workload/accounting/accounting.hpp"
#include "sim/workload/batsim/batsim.hpp"
#include "sim/workload/builder.hpp"
#include "sim/workload/load.hpp"
#include "sim/workload/programs/load.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

constexpr std::int64_t kMaxResampledWeeks = 10'000;

constexpr Seconds kWeek = 7 * 86400;

/// Each user's jobs in order. Jobs without a user count as those of one more.
std::vector<std::vector<JobId>> jobs_by_user(const Workload& workload) {
  std::vector<std::vector<JobId>> jobs(workload.users.size() + 1);
  for (const Job& job : workload.jobs) jobs[job.request.user.value_or(workload.users.size())].push_back(job.request.id);
  std::erase_if(jobs, [](const std::vector<JobId>& own) { return own.empty(); });
  return jobs;
}

/// Makes a new log of `weeks` weeks (by default, as many as before). In each, every user repeats one of their own
/// weeks, drawn at random, so that sessions and the daily cycle survive. A copy of job 7 in week 3 is named "7@3".
void resample_by_user_and_week(Workload& workload, std::optional<std::int64_t> weeks, std::uint64_t seed) {
  if (!workload.dependencies.empty() && !workload.is_accounting()) {
    throw InputError("resampling would part jobs from their preceding jobs; unset workload.dependencies");
  }
  keep_jobs(workload, carried_in(workload), workload.jobs.size());
  const Seconds origin = workload.jobs.front().request.submit;
  const auto week_of = [&](JobId id) {
    return static_cast<std::int64_t>((workload.jobs[id].request.submit - origin) / kWeek);
  };
  const std::int64_t old_weeks = week_of(workload.jobs.back().request.id) + 1;
  const std::int64_t new_weeks = weeks.value_or(old_weeks);
  if (new_weeks > kMaxResampledWeeks || workload.jobs.size() * new_weeks / old_weeks > kMaxJobs) {
    throw InputError("resampling is limited to {} weeks and {} jobs; lower workload.resample_weeks", kMaxResampledWeeks,
                     kMaxJobs);
  }

  const auto users = jobs_by_user(workload);
  Random random = make_random(seed, "workload.resample");
  std::vector<Job> jobs;
  NameTable names;
  Workload links;
  const bool has_links = workload.dependencies.size() + workload.arrays.size() + workload.joint_jobs.size() > 0;
  for (std::int64_t week = 0; week < new_weeks; ++week) {
    const auto first = std::ssize(jobs);
    for (const std::vector<JobId>& own : users) {
      const auto source = boost::random::uniform_int_distribution<std::int64_t>(0, old_weeks - 1)(random);
      for (const JobId id : std::ranges::equal_range(own, source, {}, week_of)) {
        jobs.push_back(workload.jobs[id]);
        jobs.back().request.submit += static_cast<double>(week - source) * kWeek;
      }
    }
    const auto arrival = [](const Job& job) { return std::pair(job.request.submit, job.request.id); };
    std::ranges::sort(jobs.begin() + first, jobs.end(), {}, arrival);
    NewIds new_ids(has_links ? workload.jobs.size() : 0);
    for (Job& job : std::span(jobs).subspan(first)) {
      const JobId original = job.request.id;
      job.request.id = names.add(fmt::format("{}@{}", workload.job_names[original], week));
      if (has_links) new_ids[original] = job.request.id;
    }
    copy_links(workload, new_ids, links);
  }
  if (jobs.empty())
    throw InputError("resampling drew only empty weeks; raise workload.resample_weeks or change --seed");
  workload.jobs = std::move(jobs);
  workload.job_names = std::move(names);
  take_links(links, workload);
  workload.skipped.clear();
  workload.is_selection = true;
  if (workload.feedback) std::tie(workload.feedback->first_week, workload.feedback->week) = std::pair(origin, kWeek);
  workload.recorded.clear();
}

const Parameter<double> kWindowStart(
    {.name = "workload.start",
     .help = "Leave out the jobs submitted less than this after the log's first, or before this date.",
     .unit = "s",
     .fallback = 0,
     .max = kMaxLogSeconds,
     .takes_date = true});
const Parameter<double> kWindowDuration({.name = "workload.duration",
                                         .help = "Take only the jobs submitted within this of workload.start.",
                                         .unit = "s",
                                         .min = 1e-6,
                                         .max = kMaxLogSeconds});
const Parameter<std::int64_t> kWindowIndex({.name = "workload.window",
                                            .help = "Move the start on by this many times workload.duration.",
                                            .fallback = 0,
                                            .max = 1e9});
const Parameter<double> kFromPercent({.name = "workload.from_percent",
                                      .help = "Leave out this percentage of the jobs, from the first on.",
                                      .max = 100});
const Parameter<double> kToPercent({.name = "workload.to_percent",
                                    .help = "Leave out the jobs after this percentage of them.",
                                    .max = 100});
const Parameter<bool> kResample(
    {.name = "workload.resample",
     .help = "Build a new log in which, each week, every user repeats a random week of theirs.",
     .fallback = false});
const Parameter<std::int64_t> kResampleWeeks({.name = "workload.resample_weeks",
                                              .help = "Resample to this many weeks. Unset: as many as the log has.",
                                              .min = 1,
                                              .max = kMaxResampledWeeks});
const Parameter<std::int64_t> kFirstJobs({.name = "workload.jobs", .help = "Take only the first N jobs.", .min = 1});
const Parameter<double> kSizeScale({.name = "workload.size_scale",
                                    .help = "Multiply each job's processors by this, rounding to at least 1.",
                                    .fallback = 1,
                                    .min = 1e-9,
                                    .max = 1e9});
const Parameter<bool> kSizeToPlatform(
    {.name = "workload.size_to_platform",
     .help = "Multiply each job's processors by the platform's cores over the logged machine's.",
     .fallback = false});
const Parameter<double> kMeanRunTime(
    {.name = "workload.mean_run_time",
     .help =
         "Scale run times and requests by one factor, to give this mean. Submissions stay, or follow workload.load.",
     .unit = "s",
     .min = 1e-3,
     .max = 1e7});
const Parameter<double> kTargetLoad({.name = "workload.load",
                                     .help = "Stretch or squeeze the submission times to give this offered load.",
                                     .min = 1e-6,
                                     .max = 1e6});
const Parameter<std::string> kEstimates(
    {.name = "workload.estimates",
     .help = "Requested times: as logged, equal to the run time, or the run time times a random factor.",
     .fallback = "logged",
     .choices = {"logged", "exact", "noisy"}});
const Parameter<double> kEstimateNoise({.name = "workload.estimate_noise",
                                        .help = "The factor of noisy estimates is uniform between 1 and 1 plus this.",
                                        .fallback = 1,
                                        .max = 1e6,
                                        .used_by = "with workload.estimates=noisy"});
const Parameter<double> kWarmup({.name = "workload.warmup",
                                 .help = "Jobs submitted less than this after the first run, but are not measured.",
                                 .unit = "s",
                                 .fallback = 0,
                                 .max = kMaxLogSeconds});

/// Jobs from before the export began do not count.
Seconds first_submission(const Workload& workload) { return workload.jobs[carried_in(workload)].request.submit; }

Seconds submission_span(const Workload& workload) {
  return workload.jobs.back().request.submit - first_submission(workload);
}

/// From the first submission.
Seconds window_start(const Workload& workload, const Settings& settings) {
  const ParameterValue start = *settings.value(kWindowStart.name());
  if (const double* seconds = std::get_if<double>(&start)) return *seconds;
  const Seconds time = blaming(kWindowStart.name(), [&] { return LogDates::of(workload).on_clock(to_text(start)); });
  return workload.from_log_clock(time) - first_submission(workload);
}

void take_window(Workload& workload, const Settings& settings) {
  const auto duration = settings.find(kWindowDuration);
  const auto index = static_cast<double>(settings.get(kWindowIndex));
  if (index > 0 && !duration) throw InputError("workload.window needs a length; set workload.duration too");
  const Seconds start = window_start(workload, settings);
  const auto boundary = [&](double windows) { return start + windows * duration.value_or(0); };
  const auto first_from = [&](Seconds offset) { return jobs_before(workload, first_submission(workload) + offset); };
  const std::size_t begin = first_from(boundary(index));
  const std::size_t end = first_from(duration ? boundary(index + 1) : kNever);
  if (begin == end) {
    throw InputError(
        "{}: no job is submitted in the window that starts at {} s, and the log spans {} s; change "
        "workload.start, workload.window or workload.duration",
        workload.name, boundary(index), submission_span(workload));
  }
  keep_jobs(workload, boundary(index) <= 0 ? 0 : begin, end);
}

void take_percentages(Workload& workload, const Settings& settings) {
  const double from = settings.find(kFromPercent).value_or(0);
  const double to = settings.find(kToPercent).value_or(100);
  if (from == 0 && to == 100) return;
  const std::size_t carried = carried_in(workload);
  const std::size_t jobs = workload.jobs.size() - carried;
  const auto position = [&](double percent) {
    return carried + std::llround(percent / 100 * static_cast<double>(jobs));
  };
  if (position(from) >= position(to)) {
    throw InputError(
        "{}: from {}% to {}% of its {} jobs there is none; widen workload.from_percent and workload.to_percent",
        workload.name, from, to, jobs);
  }
  keep_jobs(workload, from == 0 ? 0 : position(from), position(to));
}

void scale_sizes(Workload& workload, const Cluster& cluster, const Settings& settings) {
  double factor = settings.get(kSizeScale);
  if (settings.get(kSizeToPlatform)) factor *= static_cast<double>(cluster.core_count()) / workload.processors;
  if (factor == 1) return;
  if (workload.programs) throw InputError("{}: programs choose their own sizes; do not scale them", workload.name);
  if (widest_job(workload) * factor > kMaxJobCores) {
    throw InputError("workload.size_scale makes a job wider than the limit of {} processors; lower it", kMaxJobCores);
  }
  workload.recorded.clear();
  for (Job& job : workload.jobs) {
    job.request.cores = std::max(1, static_cast<int>(std::lround(job.request.cores * factor)));
    job.request.memory_per_core = bounded_memory(static_cast<double>(job.request.memory_per_core), job.request.cores);
    scale_shape(job.request, factor, workload.shapes);
  }
}

void scale_run_times(Workload& workload, Seconds target) {
  Seconds total = 0;
  for (const Job& job : workload.jobs) total += job.run_time;
  if (workload.programs || workload.profiles || total == 0)
    throw InputError("{}: it has no logged run times to scale; unset workload.mean_run_time", workload.name);
  const double factor = target * static_cast<double>(workload.jobs.size()) / total;
  for (Job& job : workload.jobs) {
    job.run_time = std::min(job.run_time * factor, kMaxLogSeconds);
    job.request.limit = std::min(job.request.limit * factor, kMaxLogSeconds);
  }
  workload.grace *= factor;
  workload.recorded.clear();
}

void scale_arrivals(Workload& workload, const Cluster& cluster, double target) {
  const double stretch = offered_load(workload, cluster).value_or(0) / target;
  if (stretch == 0) {
    throw InputError("{}: its jobs arrive at one instant or bring no work; unset workload.load", workload.name);
  }
  if (submission_span(workload) * stretch > kMaxLogSeconds) {
    throw InputError("workload.load={} stretches the log past the limit of 1e12 s; raise it", target);
  }
  const Seconds origin = first_submission(workload);
  for (Job& job : std::span(workload.jobs).subspan(carried_in(workload)))
    job.request.submit = origin + (job.request.submit - origin) * stretch;
  if (auto& feedback = workload.feedback) {
    feedback->first_week = origin + (feedback->first_week - origin) * stretch;
    feedback->week *= stretch;
  }
  workload.recorded.clear();
}

/// A job that overran keeps its request, so that every job runs as long as before.
void replace_estimates(Workload& workload, double noise, std::uint64_t seed) {
  Random random = make_random(seed, "workload.estimates");
  for (Job& job : workload.jobs) {
    const double factor = 1 + noise * boost::random::uniform_01<double>()(random);
    if (job.run_time > job.request.limit) continue;
    job.request.limit = std::min((job.run_time > 0 ? job.run_time : 1) * factor, kMaxLogSeconds);
    job.request.limit_known = true;
  }
}

void mark_warmup(Workload& workload, Seconds warmup) {
  if (warmup > submission_span(workload)) {
    throw InputError("workload.warmup={} leaves no job to measure, since submissions span {} s; lower it", warmup,
                     submission_span(workload));
  }
  workload.measured_from = first_submission(workload) + warmup;
}

/// Some logs that look like SWF give memory in other units. The symptom is that hardly any job fits.
void check_memory_unit(Workload& workload, const Cluster& cluster) {
  constexpr std::int64_t kFewestJobsToTell = 10;
  if (std::ranges::none_of(cluster.classes(), [](const NodeClass& nodes) { return nodes.memory.has_value(); })) return;
  const auto too_big = std::ranges::count_if(workload.jobs, [&](const Job& job) {
    return job.request.memory_per_core > 0 && job.request.cores <= cluster.core_count() &&
           !cluster.can_ever_run(job.request);
  });
  if (2 * too_big <= std::ssize(workload.jobs)) return;
  const std::string hint = fmt::format(
      "{} of {} jobs ask for more memory than the nodes have; if the log does not give memory in KB per processor, "
      "say so, as with --set workload.memory=bytes-per-job",
      too_big, workload.jobs.size());
  if (too_big == std::ssize(workload.jobs) && too_big >= kFewestJobsToTell)
    throw InputError("{}: {}", workload.name, hint);
  workload.notices.push_back(hint);
}

}  // namespace

void count_from_first_instant(Workload& workload) {
  if (workload.jobs.empty() || workload.origin != 0) return;
  workload.origin = workload.jobs.front().request.submit;
  if (workload.origin == 0) return;
  workload.export_start = workload.from_log_clock(workload.export_start);
  for (Job& job : workload.jobs) job.request.submit = workload.from_log_clock(job.request.submit);
}

void transform_workload(Workload& workload, const Cluster& cluster, const Settings& settings, std::uint64_t seed) {
  note_feedback(workload, settings);
  size_programs(workload, cluster, seed);
  time_parallel_work(workload, cluster);

  take_window(workload, settings);
  take_percentages(workload, settings);
  const auto weeks = settings.find(kResampleWeeks);
  if (settings.get(kResample) || weeks) resample_by_user_and_week(workload, weeks, seed);
  if (const auto count = settings.find(kFirstJobs))
    keep_jobs(workload, 0, std::min(carried_in(workload) + *count, workload.jobs.size()));

  fit_shapes(workload, cluster, settings);
  scale_sizes(workload, cluster, settings);
  if (workload.format == "SWF") check_memory_unit(workload, cluster);
  if (const auto mean = settings.find(kMeanRunTime)) scale_run_times(workload, *mean);
  if (const auto load = settings.find(kTargetLoad)) scale_arrivals(workload, cluster, *load);
  if (const std::string estimates = settings.get(kEstimates); estimates != "logged") {
    replace_estimates(workload, estimates == "noisy" ? settings.get(kEstimateNoise) : 0, seed);
  }
  workload.measured_from = std::max(workload.measured_from, workload.export_start);
  if (const Seconds warmup = settings.get(kWarmup); warmup > 0) mark_warmup(workload, warmup);
  if (workload.is_accounting() && cluster.core_count() == workload.processors &&
      cluster.node_count() == workload.processors && !settings.given().contains("platform.nodes")) {
    workload.notices.push_back(fmt::format(
        "{} does not give the machine's size, and this one is only as wide as the widest job; describe yours with "
        "--platform or --set platform.nodes=N",
        workload.format == "table" ? "a table" : workload.format));
  }

  if (workload.is_log() && !workload.programs) draw_flexible_jobs(workload, settings, seed);
  expand_programs(workload, cluster, settings);
}

}  // namespace egret
