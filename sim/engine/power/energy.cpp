#include "sim/engine/power/energy.hpp"

#include <simgrid/plugins/energy.h>

#include <algorithm>
#include <simgrid/s4u/Engine.hpp>

#include "models/core/error.hpp"
#include "models/power/meter.hpp"

namespace egret {
namespace {

const Parameter<bool> kEnergyCheck(
    {.name = "energy.check",
     .help = "Also run SimGrid's energy plugin, and report its total as energy.simgrid. For "
             "workloads of programs on JSON platforms.",
     .fallback = false});

class EnergyCheck final : public Extension {
 public:
  explicit EnergyCheck(Scheduler& scheduler) : platform_(scheduler.platform()) {
    // The plugin sees only hosts that are made after it, and only jobs that compute in SimGrid.
    if (!scheduler.workload().programs || platform_.engine().get_host_count() > 0)
      throw InputError("energy.check needs a workload of programs and a JSON platform; leave it out");
    sg_host_energy_plugin_init();
  }

  void report(Outcome& outcome) override {
    double joules = 0;
    for (NodeId node = 0; node < platform_.cluster().node_count(); ++node)
      joules += sg_host_get_consumed_energy(platform_.host(node));
    outcome.metrics["energy.simgrid"] = joules;
  }

 private:
  Platform& platform_;
};

}  // namespace

void attach_meter(Scheduler& scheduler) {
  const auto has_watts = [](const NodeClass& nodes) { return nodes.busy_watts + nodes.accelerator_watts > 0; };
  if (std::ranges::any_of(scheduler.machine().cluster().classes(), has_watts))
    scheduler.set_meter(&add_extension<power::Meter>(scheduler));
  if (scheduler.spec().settings.get(kEnergyCheck)) add_extension<EnergyCheck>(scheduler);
}

}  // namespace egret
