#pragma once

// The makers of the policies that Egret brings. Those of the fuzzy pipeline are in fuzzy/fuzzy_policies.hpp.

#include "models/policies/registry.hpp"

namespace egret {

/// The published policies that Egret compares with.
std::vector<PolicyEntry> baseline_policies();
/// Those of them that save running jobs.
std::vector<PolicyEntry> preemptive_policies();
/// A queue order under `policy.preempt`. An empty one is that of arrival, and a `trial` of 0 is none.
std::unique_ptr<PreemptiveOrder> make_preemptive_order(QueueOrder order, Seconds trial);

/// Each job arrives at a random node, and begins its hunt at once.
std::unique_ptr<Policy> make_decentralised(PolicyContext& context, gradient::Search search);

/// FCFS. The hunts are served oldest first too, so this is what they would reach if knowledge were free.
std::unique_ptr<Policy> make_all_knowing(PolicyContext& context);

/// Slurm's scheduler, under the settings in Site::scheduler. The seed sets the phases of its timers.
std::unique_ptr<Policy> make_slurm_policy(PolicyContext& context);

/// `neuro-fuzzy` for a workload of programs. The classifier proposes each subprogram's class and width, and the paper's
/// combination step orders the subprograms of all programs for least time, cost or energy.
std::unique_ptr<Policy> make_combination(const PolicyContext& context);

}  // namespace egret
