#include "sim/engine/scheduler.hpp"

namespace egret {

Scheduler::Scheduler(const RunSpec& spec, Workload& workload, Platform& platform)
    : Replay(workload, platform.cluster(),
             {spec.policy, std::get<double>(*spec.settings.peek(kHiddenShare.name())), spec.seed}),
      spec_(spec),
      platform_(platform),
      loop_(platform, clock()) {}

const FaultPlan& Scheduler::faults() {
  if (!faults_) faults_ = read_fault_plan(spec_.settings, platform_, &workload()).counted_from_origin(workload());
  return *faults_;
}

Outcome Scheduler::run(const Progress& progress) {
  constexpr std::size_t kJobsPerProgressReport = 256;
  const std::size_t jobs = workload().jobs.size();
  loop_.run_actor([&] {
    for (std::size_t reported = 0; jobs_done() < jobs;) {
      if (!loop_.advance(next_event())) give_up("nothing more can happen");
      settle();
      if (progress && jobs_done() >= reported + kJobsPerProgressReport) progress(reported = jobs_done(), jobs);
    }
  });
  return finish();
}

}  // namespace egret
