#include "sim/engine/simulation.hpp"

#include <algorithm>

#include "models/core/error.hpp"
#include "models/policies/fuzzy_policies.hpp"
#include "models/policies/registry.hpp"
#include "sim/engine/administration/administration.hpp"
#include "sim/engine/external/external_policy.hpp"
#include "sim/engine/failures/failures.hpp"
#include "sim/engine/gradient/gradient.hpp"
#include "sim/engine/priorities.hpp"
#include "sim/engine/programs/programs.hpp"

namespace egret {
namespace {

/// The one predictor that sees the future.
class Oracle final : public Predictor {
 public:
  explicit Oracle(const Workload& workload) : workload_(workload) {}

  Estimate predict(const JobRequest& job, Seconds /*now*/) override {
    const Job& truth = workload_.jobs[job.id];
    return Estimate::of(truth.request, truth.run_time);
  }

 private:
  const Workload& workload_;
};

EnginePolicy find_policy(const std::string& name) {
  std::vector<std::string> names;
  for (EnginePolicy& policy : all_policies()) {
    if (policy.name == name) return std::move(policy);
    names.push_back(policy.name);
  }
  throw InputError("{}", unknown_name("policy", name, names));
}

}  // namespace

PolicyContext policy_context(Scheduler& scheduler) {
  const RunSpec& spec = scheduler.spec();
  PolicyContext context{scheduler.machine().cluster(), spec.settings, spec.seed, scheduler.now()};
  if (spec.settings.find(kPredictor) == "oracle") context.oracle = std::make_unique<Oracle>(scheduler.workload());
  return context;
}

std::vector<EnginePolicy> all_policies() {
  std::vector<EnginePolicy> policies;
  for (const PolicyEntry& entry : registered_policies()) {
    policies.push_back({entry.name, entry.help, [make = entry.make](Scheduler& scheduler) {
                          PolicyContext context = policy_context(scheduler);
                          return make(context);
                        }});
  }
  std::ranges::move(program_policies(), std::back_inserter(policies));
  policies.push_back(external_policy());
  std::ranges::move(decentralised_policies(), std::back_inserter(policies));
  return policies;
}

void validate(const RunSpec& spec) {
  find_policy(spec.policy);
  if (spec.placement != "direct" && spec.placement != "gradient") {
    throw InputError("{}", unknown_name("placement", spec.placement, {"direct", "gradient"}));
  }
}

void assemble(Scheduler& scheduler) {
  const RunSpec& spec = scheduler.spec();
  if (spec.policy == "fuzzy" && spec.settings.find(kModel)) {
    scheduler.workload().notices.emplace_back("policy.model is for neuro-fuzzy; fuzzy reads policy.evaluation");
  }
  apply_priorities(scheduler.workload(), spec.settings);
  attach_programs(scheduler);
  attach_administration(scheduler);
  attach_failures(scheduler);
  if (spec.placement == "gradient") attach_gradient_placement(scheduler);
  if (scheduler.policy() == nullptr) scheduler.set_policy(find_policy(spec.policy).make(scheduler));
}

}  // namespace egret
