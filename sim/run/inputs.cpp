#include "sim/run/inputs.hpp"

#include "sim/workload/load.hpp"

namespace egret {
namespace {

const Parameter<double> kReferenceSpeed(
    {.name = "workload.reference_speed",
     .help = "The core speed at which the logged times hold. Unset: the slowest node's.",
     .unit = "flop/s",
     .min = 1,
     .max = 1e21});

}  // namespace

Inputs load_inputs(const RunSpec& spec) {
  Workload workload = read_workload(spec.workload, spec.settings);
  Platform platform = spec.platform ? Platform::load(*spec.platform, spec.settings)
                                    : Platform::identical(workload.processors, spec.settings);
  if (const auto speed = spec.settings.find(kReferenceSpeed)) platform.cluster().set_reference_speed(*speed);
  transform_workload(workload, platform.cluster(), spec.settings, spec.seed);
  return {std::move(workload), std::move(platform)};
}

}  // namespace egret
