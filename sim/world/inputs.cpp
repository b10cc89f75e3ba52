#include "sim/world/inputs.hpp"

#include <algorithm>

#include "models/core/error.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/text/quantity.hpp"
#include "sim/workload/accounting/accounting.hpp"
#include "sim/workload/load.hpp"
#include "sim/workload/programs/load.hpp"
#include "sim/world/communication_rules.hpp"

namespace egret {
namespace {

const Parameter<double> kReferenceSpeed(
    {.name = "workload.reference_speed",
     .help = "The core speed at which the logged times hold. Unset: the slowest node's of all runs compared.",
     .unit = "flop/s",
     .min = 1,
     .max = 1e21,
     .used_by = "on a log or programs: Batsim's times do not scale"});

/// One slow node would otherwise halve every run time unseen.
void note_reference_speed(Workload& workload, const Cluster& cluster) {
  const NodeClass& fastest = cluster.classes()[cluster.by_speed().front()];
  const NodeClass& slowest = cluster.classes()[cluster.by_speed().back()];
  if (fastest.speed == slowest.speed) return;
  workload.notices.push_back(fmt::format(
      "logged times are taken to hold at the reference speed of the slowest nodes, {} (class {}), so jobs run up to "
      "{:.3g} times as fast on others; --set {}=FLOPS changes that",
      quantity_text(slowest.speed, Quantity::kSpeed), quote(slowest.name), fastest.speed / slowest.speed,
      kReferenceSpeed.name()));
}

bool has_logged_times(const Workload& workload) {
  if (!workload.programs) return true;
  return std::ranges::any_of(workload.programs->descriptions, [](const program::Program& description) {
    return std::ranges::any_of(description.subprograms, [](const auto& part) { return part.core_seconds > 0; });
  });
}

void set_reference_speed(Workload& workload, Cluster& cluster, const Settings& settings) {
  if (const auto speed = settings.find(kReferenceSpeed)) {
    cluster.set_reference_speed(*speed);
  } else if (has_logged_times(workload)) {
    note_reference_speed(workload, cluster);
  }
}

std::optional<PlatformFile> platform_file(const RunSpec& spec) {
  return spec.platform ? std::optional(PlatformFile::read(*spec.platform)) : std::nullopt;
}

Workload read_workload_for(const RunSpec& spec, const std::optional<PlatformFile>& platform) {
  const bool is_slurms = platform && platform->format == PlatformFile::Format::kSlurm;
  return read_workload(spec.workload, spec.settings,
                       is_slurms ? slurm::cluster_name(platform->text, platform->path) : "");
}

}  // namespace

Workload read_workload_of(const RunSpec& spec) { return read_workload_for(spec, platform_file(spec)); }

Inputs load_inputs(const RunSpec& spec, PlatformMaker make) {
  const std::optional<PlatformFile> file = platform_file(spec);
  Workload workload = read_workload_for(spec, file);
  count_from_first_instant(workload);
  const PlatformUse use{
      .runs_tasks = workload.profiles != nullptr || (workload.is_log() && CommunicationRules::are_given(spec.settings)),
      .fills_in_order = spec.placement == "lowest",
      .is_for_batsim = workload.format == "Batsim"};
  const std::shared_ptr<Platform> platform =
      make(file ? *file : PlatformFile::identical(workload.processors), spec.settings, use);
  std::ranges::copy(platform->site().notices, std::back_inserter(workload.notices));
  if (!use.is_for_batsim) set_reference_speed(workload, platform->cluster(), spec.settings);
  settle_preempted_attempts(workload, spec.settings, [&] { return site_preempts(*platform, spec.settings); });
  transform_workload(workload, platform->cluster(), spec.settings, spec.seed);
  return {std::move(workload), platform};
}

}  // namespace egret
