#include "sim/workload/resample.hpp"

#include <algorithm>
#include <boost/random/uniform_int_distribution.hpp>

#include "models/core/error.hpp"
#include "models/core/random.hpp"
#include "sim/workload/builder.hpp"
#include "sim/workload/lead_in.hpp"
#include "sim/workload/selection.hpp"

namespace egret {
namespace {

constexpr Seconds kWeek = 7 * 86400;

/// Each user's jobs in order. Jobs without a user count as those of one more.
std::vector<std::vector<JobId>> jobs_by_user(const Workload& workload) {
  std::vector<std::vector<JobId>> jobs(workload.users.size() + 1);
  for (const Job& job : workload.jobs) jobs[job.request.user.value_or(workload.users.size())].push_back(job.request.id);
  std::erase_if(jobs, [](const std::vector<JobId>& own) { return own.empty(); });
  return jobs;
}

}  // namespace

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
  workload.recorded.clear();
}

}  // namespace egret
