#pragma once

#include "models/core/json.hpp"
#include "sim/workload/task_profiles.hpp"

namespace egret {

/// Batsim takes numbers and text alike for names.
std::string batsim_name(const JsonField& field);

/// The profile that `name` names among `described`, under the names of Batsim 3, 4 or 5. It is read at its first use.
const TaskProfile& read_batsim_profile(const JsonField& name, const JsonField& described, TaskProfiles& profiles);

}  // namespace egret
