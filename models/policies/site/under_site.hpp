#pragma once

#include "models/policies/policy_context.hpp"

namespace egret {

/// Makes the policy of one island, from the context with that island's cores and the site's factors added.
using IslandPolicyMaker = std::function<std::unique_ptr<Policy>(int cores, const SiteFactorsOf& factors)>;

/// Puts policies under the context's site: one for each island, with its limits, tiers and preemption. `ranks_jobs`
/// says that they will ask for the site's factors.
std::unique_ptr<Policy> put_under_site(const PolicyContext& context, bool ranks_jobs, const IslandPolicyMaker& make);

}  // namespace egret
