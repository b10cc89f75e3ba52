#include "sim/workload/batsim/batsim.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "models/core/containers.hpp"
#include "sim/workload/builder.hpp"

namespace egret {
namespace {

using Kind = TaskProfile::Kind;
using Spread = TaskProfile::Spread;

constexpr double kLargestAmount = 1e30;
constexpr double kMostSteps = 1e7;
constexpr int kDeepestSequence = 100;

struct ProfileType {
  Kind kind;
  Spread spread;
  std::array<std::string_view, 4> names;
};

/// Batsim has renamed its types several times, last for version 5.
constexpr std::array<ProfileType, 7> kProfileTypes{{
    {Kind::kDelay, Spread::kEach, {"delay", "DelayProfile"}},
    {Kind::kMatrix, Spread::kEach, {"parallel", "msg_par", "ptask", "ParallelTaskProfile"}},
    {Kind::kHomogeneous,
     Spread::kEach,
     {"parallel_homogeneous", "msg_par_hg", "ptask_homogeneous", "ParallelTaskHomogeneousProfile"}},
    {Kind::kHomogeneous, Spread::kOverRanks, {"parallel_homogeneous_total", "msg_par_hg_tot"}},
    {Kind::kStorage,
     Spread::kEach,
     {"parallel_homogeneous_pfs", "msg_par_hg_pfs", "ptask_on_storage_homogeneous",
      "ParallelTaskOnStorageHomogeneousProfile"}},
    {Kind::kStaging,
     Spread::kEach,
     {"data_staging", "ptask_data_staging_between_storages", "ParallelTaskDataStagingBetweenStoragesProfile"}},
    {Kind::kSequence, Spread::kEach, {"composed", "sequential_composition", "SequentialCompositionProfile"}},
}};

std::optional<JsonField> find_first(const JsonField& profile, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (auto field = profile.find(key)) return field;
  }
  return std::nullopt;
}

/// Batsim 5 has a second name for most keys.
JsonField either(const JsonField& profile, std::string_view key, std::string_view newer) {
  return profile.at(profile.find(newer) ? newer : key);
}

std::vector<double> amounts(const JsonField& list) {
  if (list.is_null()) return {};
  return map_to_vector(list.items(), [](const JsonField& item) { return item.number(0, kLargestAmount); });
}

TaskProfile typed_profile(const JsonField& field) {
  const std::string& name = field.at("type").text();
  const auto* type = std::ranges::find_if(
      kProfileTypes, [&](const ProfileType& one) { return !name.empty() && std::ranges::count(one.names, name) > 0; });
  if (type == kProfileTypes.end()) {
    field.at("type").fail(fmt::format(
        "profiles of the type {} are not supported; use delays, parallel tasks or sequences of them", quote(name)));
  }
  const auto strategy = field.find("generation_strategy");
  const bool gives_totals =
      strategy && strategy->choice({"defined_amount_used_for_each_value", "DefinedAmountsUsedForEachValue",
                                    "defined_amount_spread_uniformly", "DefinedAmountsSpreadUniformly"}) >= 2;
  return {type->kind, gives_totals ? Spread::kOverPairs : type->spread};
}

void read_amounts(const JsonField& field, TaskProfile& profile) {
  const auto amount = [](const std::optional<JsonField>& number) {
    return number ? number->number(0, kLargestAmount) : 0;
  };
  if (profile.kind == Kind::kDelay) profile.delay = field.at("delay").number(0, kMaxLogSeconds);
  if (profile.kind == Kind::kMatrix) {
    profile.flops = amounts(either(field, "cpu", "computation_vector"));
    profile.bytes = amounts(either(field, "com", "communication_matrix"));
  } else if (profile.kind == Kind::kHomogeneous) {
    profile.flops = {amount(either(field, "cpu", "computation_amount"))};
    profile.bytes = {amount(either(field, "com", "communication_amount"))};
  } else if (profile.kind == Kind::kStorage) {
    profile.bytes = {amount(field.find("bytes_to_write") ? field.find("bytes_to_read") : field.at("bytes_to_read")),
                     amount(field.find("bytes_to_write"))};
    const auto storage = find_first(field, {"storage", "storage_name", "host"});
    profile.storage = storage ? storage->text() : "pfs";
  } else if (profile.kind == Kind::kStaging) {
    profile.bytes = {amount(either(field, "nb_bytes", "bytes_to_transfer"))};
    profile.storage = either(field, "from", "emitter_storage_name").text();
    profile.destination = either(field, "to", "receiver_storage_name").text();
  }
}

/// Batsim takes numbers and text alike for names.
std::string batsim_name(const JsonField& field) {
  return field.is_number() ? fmt::format("{}", field.integer(INT64_MIN, INT64_MAX)) : field.text();
}

/// The profile that `name` names among `described`, under the names of Batsim 3, 4 or 5. It is read at its first use.
const TaskProfile& read_profile(const JsonField& name, const JsonField& described, TaskProfiles& profiles, int depth) {
  const std::string own = batsim_name(name);
  if (const auto known = profiles.by_name.find(own); known != profiles.by_name.end()) return known->second;
  const auto field = described.find(own);
  if (!field) name.fail(fmt::format("there is no profile {}; add it to profiles", quote(own)));
  if (depth > kDeepestSequence)
    name.fail(fmt::format("sequences nest past the limit of {}; does one hold itself?", kDeepestSequence));
  TaskProfile profile = typed_profile(*field);
  read_amounts(*field, profile);
  if (profile.kind == Kind::kSequence) {
    const auto repeat = find_first(*field, {"nb", "repeat", "repetition_count"});
    profile.repeat = repeat ? repeat->integer(1, std::llround(kMostSteps)) : 1;
    for (const JsonField& part : either(*field, "seq", "profile_ids").items()) {
      profile.parts.push_back(&read_profile(part, described, profiles, depth + 1));
      profile.fails = profile.parts.back()->fails;
      if (profile.fails) break;
    }
    if (profile.fails) profile.repeat = 1;
    for (const TaskProfile* part : profile.parts) profile.steps += static_cast<double>(profile.repeat) * part->steps;
    if (profile.steps > kMostSteps)
      field->fail(fmt::format("it comes to more than the limit of {:.0f} steps; repeat less", kMostSteps));
  }
  if (const auto code = field->find("ret"); code && code->integer(INT32_MIN, INT32_MAX) != 0) profile.fails = true;
  return profiles.by_name[own] = std::move(profile);
}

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
    const TaskProfile& profile = read_profile(job.at("profile"), root.at("profiles"), *profiles, 0);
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
