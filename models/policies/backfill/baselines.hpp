#pragma once

#include "models/policies/policy_context.hpp"

/// The published policies that Egret compares with.
namespace egret::baseline {

std::unique_ptr<Policy> fcfs(PolicyContext& context);
std::unique_ptr<Policy> easy(PolicyContext& context);
std::unique_ptr<Policy> easy_sjbf(PolicyContext& context);
std::unique_ptr<Policy> easy_plus_plus(PolicyContext& context);
std::unique_ptr<Policy> conservative(PolicyContext& context);
std::unique_ptr<Policy> sjf(PolicyContext& context);
std::unique_ptr<Policy> saf(PolicyContext& context);
std::unique_ptr<Policy> wfp3(PolicyContext& context);
std::unique_ptr<Policy> f1(PolicyContext& context);

}  // namespace egret::baseline
