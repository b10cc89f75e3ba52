#pragma once

#include "models/policies/policy_context.hpp"

namespace egret {

/// Slurm's scheduler, under the settings in Site::scheduler. The seed sets the phases of its timers.
std::unique_ptr<Policy> make_slurm_policy(PolicyContext& context);

}  // namespace egret
