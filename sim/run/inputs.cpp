#include "sim/run/inputs.hpp"

#include <algorithm>

#include "models/core/error.hpp"
#include "models/policies/registry.hpp"
#include "sim/platform/description.hpp"
#include "sim/platform/quantity.hpp"
#include "sim/platform/site_assembly.hpp"
#include "sim/workload/load.hpp"
#include "sim/workload/preempted.hpp"
#include "sim/workload/programs/program_set.hpp"

namespace egret {
namespace {

const Parameter<double> kReferenceSpeed(
    {.name = "workload.reference_speed",
     .help = "The core speed at which the logged times hold. Unset: the slowest node's.",
     .unit = "flop/s",
     .min = 1,
     .max = 1e21});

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
  if (!workload.programs) return workload.work.size() < workload.jobs.size();
  return std::ranges::any_of(workload.programs->descriptions, [](const program::Program& description) {
    return std::ranges::any_of(description.subprograms, [](const auto& part) { return part.core_seconds > 0; });
  });
}

Inputs complete_inputs(Workload workload, const RunSpec& spec) {
  Platform platform = spec.platform ? Platform::load(*spec.platform, spec.settings)
                                    : Platform::identical(workload.processors, spec.settings);
  std::ranges::copy(platform.site().notices, std::back_inserter(workload.notices));
  if (const auto speed = spec.settings.find(kReferenceSpeed)) {
    platform.cluster().set_reference_speed(*speed);
  } else if (has_logged_times(workload)) {
    note_reference_speed(workload, platform.cluster());
  }
  if (std::ranges::any_of(workload.work, [](const ParallelWork& work) { return work.bytes > 0; })) {
    use_network_settings(spec.settings);
  }
  settle_preempted_attempts(workload, spec.settings, [&] {
    const PolicyEntry* const policy = find_policy_entry(spec.policy);
    return policy != nullptr && policy->traits.follows_slurm && site_preempts(platform, spec.settings);
  });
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
