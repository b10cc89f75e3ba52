#include "sim/engine/programs/programs.hpp"

#include "sim/engine/programs/execution.hpp"

namespace egret {

void attach_programs(Scheduler& scheduler) {
  EnergyMeter* meter = nullptr;
  if (EnergyMeter::is_needed(scheduler)) {
    auto owned = std::make_unique<EnergyMeter>(scheduler);
    meter = owned.get();
    scheduler.add(std::move(owned));
  }
  if (!scheduler.workload().programs) return;
  for (const NodeClass& nodes : scheduler.machine().cluster().classes()) {
    if (nodes.accelerators == 0 || nodes.accelerator_speed > 0) continue;
    scheduler.workload().notices.push_back(
        fmt::format("class {} has no accelerator_speed, so its accelerators speed up no program", quote(nodes.name)));
  }
  scheduler.set_execution(std::make_unique<ProgramExecution>(scheduler, meter));
}

std::vector<EnginePolicy> program_policies() { return {engine_policy("heft")}; }

}  // namespace egret
