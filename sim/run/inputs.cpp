#include "sim/run/inputs.hpp"

#include <algorithm>

#include "models/core/error.hpp"
#include "models/policies/registry.hpp"
#include "sim/engine/tasks/communication.hpp"
#include "sim/platform/quantity.hpp"
#include "sim/platform/site_assembly.hpp"
#include "sim/workload/load.hpp"
#include "sim/workload/preempted.hpp"
#include "sim/workload/programs/program_set.hpp"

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

Inputs complete_inputs(Workload workload, const RunSpec& spec) {
  const PolicyEntry* const policy = find_policy_entry(spec.policy);
  const PolicyTraits traits = policy != nullptr ? policy->traits : PolicyTraits();
  const bool is_batsim = workload.format == "Batsim";
  const bool is_log = !is_batsim && !workload.programs;
  const PlatformUse use{
      .runs_tasks = workload.profiles != nullptr || (is_log && CommunicationRules::are_given(spec.settings)),
      .fills_in_order = spec.placement == "lowest" && !traits.places_jobs,
      .is_for_batsim = is_batsim};
  Platform platform = spec.platform ? Platform::load(*spec.platform, spec.settings, use)
                                    : Platform::identical(workload.processors, spec.settings, use);
  std::ranges::copy(platform.site().notices, std::back_inserter(workload.notices));
  if (!is_batsim) set_reference_speed(workload, platform.cluster(), spec.settings);
  settle_preempted_attempts(workload, spec.settings,
                            [&] { return traits.follows_slurm && site_preempts(platform, spec.settings); });
  transform_workload(workload, platform.cluster(), spec.settings, spec.seed);
  return {std::move(workload), std::move(platform)};
}

}  // namespace

Inputs load_inputs_from_origin(const RunSpec& spec) {
  Workload workload = read_workload(spec.workload, spec.settings);
  count_from_first_instant(workload);
  return complete_inputs(std::move(workload), spec);
}

Inputs load_inputs(const RunSpec& spec) { return complete_inputs(read_workload(spec.workload, spec.settings), spec); }

}  // namespace egret
