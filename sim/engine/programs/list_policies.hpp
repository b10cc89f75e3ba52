#pragma once

#include "models/policies/lists/heft.hpp"
#include "models/policies/lists/program_combination.hpp"
#include "sim/engine/simulation.hpp"
#include "sim/workload/programs/program_set.hpp"

// The policies of models/policies/lists, made from a Scheduler as release 0.1 did.
namespace egret {

class UpwardRanks : public ProgramRanks {
 public:
  explicit UpwardRanks(Scheduler& scheduler) : ProgramRanks(policy_context(scheduler)) {}
};

inline std::unique_ptr<Policy> make_list_scheduling(Scheduler& scheduler, std::unique_ptr<ListRules> rules) {
  return make_list_scheduling(policy_context(scheduler), std::move(rules));
}
inline std::unique_ptr<Policy> make_heft(Scheduler& scheduler) { return make_heft(policy_context(scheduler)); }
inline std::unique_ptr<Policy> make_combination(Scheduler& scheduler) {
  return make_combination(policy_context(scheduler));
}

}  // namespace egret
