#include "sim/explain/policy_view.hpp"

#include <nlohmann/json.hpp>

#include "sim/engine/simulation.hpp"
#include "sim/run/run.hpp"

namespace egret {

Json explain_job(const RunSpec& spec, std::string_view job_name) {
  Inputs inputs = load_inputs_from_origin(spec);
  Scheduler scheduler(spec, inputs.workload, inputs.platform);
  assemble(scheduler);
  for (JobId job = 0; job < inputs.workload.jobs.size(); ++job) {
    if (inputs.workload.job_names[job] == job_name) scheduler.policy()->watch(job);
  }
  Json facts = Json::object();
  scheduler.before_each_start([&](const JobRequest& job) {
    if (inputs.workload.job_names[job.id] != job_name) return;
    facts = {{"start", inputs.workload.origin + scheduler.now()}};
    scheduler.policy()->explain(job, scheduler, facts);
  });
  scheduler.run();
  return facts;
}

}  // namespace egret
