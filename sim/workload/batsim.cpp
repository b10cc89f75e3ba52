#include "sim/workload/batsim.hpp"

#include <algorithm>
#include <array>

#include "sim/workload/builder.hpp"

namespace egret {
namespace {

struct BatsimProfile {
  Seconds delay = 0;
  std::optional<ParallelWork> work{};
};

/// Batsim has renamed its types several times, last for version 5.
constexpr std::array kDelayTypes{"delay", "DelayProfile"};
constexpr std::array kHomogeneousTypes{"parallel_homogeneous", "msg_par_hg", "ptask_homogeneous",
                                       "ParallelTaskHomogeneousProfile"};

/// Whether `cpu` and `com` are those of the whole task, and not of each core and each pair.
bool gives_totals(const JsonField& profile) {
  const auto strategy = profile.find("generation_strategy");
  return strategy && strategy->choice({"defined_amount_used_for_each_value", "DefinedAmountsUsedForEachValue",
                                       "defined_amount_spread_uniformly", "DefinedAmountsSpreadUniformly"}) >= 2;
}

BatsimProfile read_batsim_profile(const JsonField& profile, int cores) {
  const std::string& type = profile.at("type").text();
  if (std::ranges::count(kDelayTypes, type) > 0) return {.delay = profile.at("delay").number(0, kMaxLogSeconds)};
  if (std::ranges::count(kHomogeneousTypes, type) == 0) {
    profile.at("type").fail(
        fmt::format("profiles of the type {} are not supported; use delay or parallel_homogeneous", quote(type)));
  }
  constexpr double kLargestAmount = 1e30;
  ParallelWork work{0, profile.at("cpu").number(0, kLargestAmount), profile.at("com").number(0, kLargestAmount)};
  if (gives_totals(profile)) {
    work.flops /= cores;
    work.bytes /= std::max(1.0, cores * (cores - 1.0));
  }
  return {.work = work};
}

/// Batsim takes numbers and text alike for names.
std::string batsim_name(const JsonField& field) {
  return field.is_number() ? fmt::format("{}", field.integer(INT64_MIN, INT64_MAX)) : field.text();
}

std::optional<Seconds> batsim_walltime(const JsonField& job) {
  const auto walltime = job.find("walltime");
  if (!walltime || walltime->number() == -1) return std::nullopt;
  return walltime->positive_number(kMaxLogSeconds);
}

}  // namespace

Workload read_batsim(const JsonField& root, const std::string& file, const Settings& settings) {
  WorkloadBuilder builder(file, "Batsim", settings);
  const JsonField profiles = root.at("profiles");
  std::vector<std::optional<ParallelWork>> work_by_position;
  for (const JsonField& job : root.at("jobs").items()) {
    const std::string name = batsim_name(job.at("id"));
    const std::string profile_name = batsim_name(job.at("profile"));
    const std::string user = job.find("user") ? batsim_name(job.at("user")) : "";
    const auto described = profiles.find(profile_name);
    if (!described)
      job.at("profile").fail(fmt::format("there is no profile {}; add it to profiles", quote(profile_name)));
    const auto cores = static_cast<int>(job.at("res").integer(1, kMaxJobCores));
    const BatsimProfile profile = read_batsim_profile(*described, cores);
    work_by_position.push_back(profile.work);
    builder.add({.name = name,
                 .line = static_cast<std::uint32_t>(work_by_position.size()),
                 .submit = job.at("subtime").number(0, kMaxLogSeconds),
                 .run_time = profile.delay,
                 .limit = batsim_walltime(job),
                 .requested_cores = cores,
                 .user = user});
  }

  const auto resources = root.find("nb_res");
  Workload workload =
      builder.finish(resources ? std::optional<int>(resources->integer(1, kMaxJobCores)) : std::nullopt);
  const std::vector<JsonField> jobs = root.at("jobs").items();
  for (Job& job : workload.jobs) {
    const std::optional<ParallelWork>& work = work_by_position[job.line - 1];
    if (!work) continue;
    workload.work.push_back({job.request.id, work->flops, work->bytes});
    job.request.limit_known =
        builder.kills_overruns() && batsim_walltime(jobs[job.line - 1]);  // Else it is raised later.
  }
  return workload;
}

void time_parallel_work(Workload& workload, const Cluster& cluster) {
  const double bandwidth = std::ranges::min_element(cluster.classes(), {}, &NodeClass::bandwidth)->bandwidth;
  for (const ParallelWork& work : std::exchange(workload.work, {})) {
    Job& job = workload.jobs[work.job];
    const double sent = work.bytes * (job.request.cores - 1);
    if (sent > 0 && bandwidth == 0) {
      throw InputError("{}: job {} communicates, but the platform's nodes have no route between them; add routes",
                       workload.name, quote(workload.job_names[work.job]));
    }
    job.run_time = std::max(work.flops / cluster.reference_speed(), sent > 0 ? sent / bandwidth : 0);
    if (job.run_time > kMaxLogSeconds) {
      throw InputError("{}: job {} takes longer than the limit of 1e12 s; check its profile and the platform's speeds",
                       workload.name, quote(workload.job_names[work.job]));
    }
    if (!job.request.limit_known) job.request.limit = std::max(job.request.limit, job.run_time);
    job.request.limit_known = true;
  }
}

}  // namespace egret
