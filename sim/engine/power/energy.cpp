#include "sim/engine/power/energy.hpp"

#include <simgrid/plugins/energy.h>

#include <algorithm>
#include <simgrid/s4u/Engine.hpp>

#include "models/core/error.hpp"

namespace egret {
namespace {

const Parameter<bool> kEnergyCheck(
    {.name = "energy.check",
     .help = "Also run SimGrid's energy plugin, and report its total as energy.simgrid. For "
             "workloads of programs on JSON platforms.",
     .fallback = false});

}  // namespace

bool EnergyMeter::is_needed(const Scheduler& scheduler) {
  const auto& classes = scheduler.machine().cluster().classes();
  return scheduler.spec().settings.get(kEnergyCheck) || std::ranges::any_of(classes, [](const NodeClass& nodes) {
           return nodes.busy_watts + nodes.accelerator_watts > 0;
         });
}

EnergyMeter::EnergyMeter(Scheduler& scheduler)
    : Meter(scheduler, scheduler.workload().programs || scheduler.workload().format == "Batsim"),
      platform_(scheduler.platform()),
      asks_simgrid_(scheduler.spec().settings.get(kEnergyCheck)) {
  are_untold_idle = scheduler.workload().format == "Batsim";  // Its delays compute nothing.
  scheduler.set_meter(this);
  if (!asks_simgrid_) return;
  // The plugin sees only hosts that are made after it, and only jobs that compute in SimGrid.
  if (!scheduler.workload().programs || scheduler.platform().engine().get_host_count() > 0) {
    throw InputError("energy.check needs a workload of programs and a JSON platform; leave it out");
  }
  sg_host_energy_plugin_init();
}

void EnergyMeter::report(Outcome& outcome) {
  Meter::report(outcome);
  if (!asks_simgrid_) return;
  double by_simgrid = 0;
  for (NodeId node = 0; node < platform_.cluster().node_count(); ++node)
    by_simgrid += sg_host_get_consumed_energy(platform_.host(node));
  outcome.metrics["energy.simgrid"] = by_simgrid;
}

}  // namespace egret
