#include "sim/workload/batsim.hpp"

#include <algorithm>
#include <numeric>

#include "sim/workload/batsim_profiles.hpp"
#include "sim/workload/builder.hpp"

namespace egret {
namespace {

/// Enough of a job's profile to estimate its time.
struct Totals {
  Seconds delay = 0;
  double flops = 0;  ///< Of the busiest rank of each task.
  double sent = 0;   ///< Bytes, likewise.
};

Totals totals_of(const TaskProfile& profile, int ranks, const JsonField& job) {
  using enum TaskProfile::Kind;
  Totals totals{profile.delay, profile.flops.empty() ? 0 : std::ranges::max(profile.flops) * profile.rank_share(ranks)};
  if (profile.kind == kHomogeneous) totals.sent = profile.bytes[0] * profile.pair_share(ranks) * (ranks - 1);
  if (profile.kind == kStorage) totals.sent = std::ranges::max(profile.bytes) * profile.rank_share(ranks) * ranks;
  if (profile.kind == kStaging) totals.sent = profile.bytes[0];
  if (profile.kind == kMatrix) {
    const auto is_sized = [](const std::vector<double>& list, std::int64_t size) {
      return list.empty() || std::ssize(list) == size;
    };
    if (!is_sized(profile.flops, ranks) || !is_sized(profile.bytes, std::int64_t{ranks} * ranks))
      job.at("res").fail(fmt::format(
          "its profile has {} amounts of cpu and {} of com; give res of the first, and res x res of the second",
          profile.flops.size(), profile.bytes.size()));
    for (auto row = profile.bytes.begin(); row != profile.bytes.end(); row += ranks)
      totals.sent = std::max(totals.sent, std::reduce(row, row + ranks));
  }
  std::map<const TaskProfile*, double> times;
  for (const TaskProfile* part : profile.parts) times[part] += static_cast<double>(profile.repeat);
  for (const TaskProfile* part : profile.parts) {
    const double count = std::exchange(times[part], 0);
    const Totals own = count > 0 ? totals_of(*part, ranks, job) : Totals();
    totals = {totals.delay + count * own.delay, totals.flops + count * own.flops, totals.sent + count * own.sent};
  }
  return totals;
}

std::optional<Seconds> batsim_walltime(const JsonField& job) {
  const auto walltime = job.find("walltime");
  if (!walltime || walltime->number() == -1) return std::nullopt;
  return walltime->positive_number(kMaxLogSeconds);
}

}  // namespace

Workload read_batsim(const JsonField& root, const std::string& file, const Settings& settings) {
  WorkloadBuilder builder(file, "Batsim", settings);
  const auto profiles = std::make_shared<TaskProfiles>();
  std::vector<Totals> totals;
  for (const JsonField& job : root.at("jobs").items()) {
    const std::string name = batsim_name(job.at("id"));
    const std::string user = job.find("user") ? batsim_name(job.at("user")) : "";
    const TaskProfile& profile = read_batsim_profile(job.at("profile"), root.at("profiles"), *profiles);
    const auto cores = static_cast<int>(job.at("res").integer(1, kMaxJobCores));
    totals.push_back(totals_of(profile, cores, job));
    if (totals.back().delay > kMaxLogSeconds)
      job.at("profile").fail("its delays pass the limit of 1e12 s; shorten them");
    profiles->by_position.push_back({&profile, cores, builder.kills_overruns() ? batsim_walltime(job) : std::nullopt});
    builder.add({.name = name,
                 .line = static_cast<std::uint32_t>(totals.size()),
                 .submit = job.at("subtime").number(0, kMaxLogSeconds),
                 .run_time = totals.back().delay,
                 .limit = batsim_walltime(job),
                 .requested_cores = cores,
                 .user = user});
  }

  const auto resources = root.find("nb_res");
  Workload workload =
      builder.finish(resources ? std::optional<int>(resources->integer(1, kMaxJobCores)) : std::nullopt);
  for (Job& job : workload.jobs) {
    const TaskProfiles::Use& use = profiles->by_position[job.line - 1];
    if (use.profile->is_plain_delay()) continue;
    const Totals& own = totals[job.line - 1];
    workload.work.push_back({job.request.id, own.flops, own.sent / std::max(1, use.ranks - 1)});
    job.request.limit_known = use.walltime.has_value();  // Else it is raised later.
    workload.profiles = profiles;
  }
  return workload;
}

void time_parallel_work(Workload& workload, const Cluster& cluster) {
  const double bandwidth = std::ranges::min_element(cluster.classes(), {}, &NodeClass::bandwidth)->bandwidth;
  for (const ParallelWork& work : std::exchange(workload.work, {})) {
    Job& job = workload.jobs[work.job];
    const double sent = work.bytes * std::max(1, job.request.cores - 1);
    job.run_time += std::max(work.flops / cluster.reference_speed(), bandwidth > 0 ? sent / bandwidth : 0);
    if (job.run_time > kMaxLogSeconds) {
      throw InputError("{}: job {} takes longer than the limit of 1e12 s; check its profile and the platform's speeds",
                       workload.name, quote(workload.job_names[work.job]));
    }
    if (!job.request.limit_known) job.request.limit = std::max(job.request.limit, job.run_time);
    job.request.limit_known = true;
  }
}

}  // namespace egret
