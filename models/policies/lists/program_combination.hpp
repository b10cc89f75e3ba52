#pragma once

#include "models/policies/policy_context.hpp"

namespace egret {

/// `neuro-fuzzy` for a workload of programs. The classifier proposes each subprogram's class and width, and the paper's
/// combination step orders the subprograms of all programs for least time, cost or energy.
std::unique_ptr<Policy> make_combination(const PolicyContext& context);

}  // namespace egret
