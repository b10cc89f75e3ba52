#include "sim/engine/programs/programs.hpp"

#include "sim/engine/programs/combination.hpp"
#include "sim/engine/programs/execution.hpp"
#include "sim/engine/programs/heft.hpp"

namespace egret {

void attach_programs(Scheduler& scheduler) {
  EnergyMeter* meter = nullptr;
  if (EnergyMeter::is_needed(scheduler)) {
    auto owned = std::make_unique<EnergyMeter>(scheduler);
    meter = owned.get();
    scheduler.add(std::move(owned));
  }
  if (!scheduler.workload().programs) return;
  scheduler.set_execution(std::make_unique<ProgramExecution>(scheduler, meter));
  if (scheduler.spec().policy == "neuro-fuzzy") scheduler.set_policy(make_combination(scheduler));
}

std::vector<EnginePolicy> program_policies() {
  return {{"heft", "Subprograms by upward rank, each on the node class where it ends first", make_heft}};
}

}  // namespace egret
