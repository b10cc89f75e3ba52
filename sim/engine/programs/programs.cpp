#include "sim/engine/programs/programs.hpp"

#include "models/program/program_set.hpp"
#include "sim/engine/power/energy.hpp"
#include "sim/engine/programs/execution.hpp"
#include "sim/engine/tasks/batsim_execution.hpp"
#include "sim/engine/tasks/communication.hpp"
#include "sim/engine/tasks/logged_execution.hpp"

namespace egret {
void attach_programs(Scheduler& scheduler) {
  attach_meter(scheduler);
  const Workload& workload = scheduler.workload();
  auto owned = std::make_unique<Activities>(scheduler.loop(), scheduler.platform());
  Activities& activities = *owned;
  scheduler.add(std::move(owned));
  if (workload.programs) scheduler.add_execution(make_program_execution(scheduler, activities));
  if (workload.profiles) scheduler.add_execution(make_batsim_execution(scheduler, activities));
  if (workload.is_log()) add_logged_execution(scheduler, make_communication(scheduler, activities));
}

std::vector<EnginePolicy> program_policies() { return {engine_policy("heft")}; }

}  // namespace egret
