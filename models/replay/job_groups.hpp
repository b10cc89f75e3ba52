#pragma once

#include <memory>

#include "models/replay/replay.hpp"

namespace egret {

/// Holds back the tasks of an array beyond its throttle.
std::unique_ptr<Extension> make_array_throttle(Replay& replay);

/// Shows the policy each heterogeneous job as one request, and divides its cores among the parts afterwards.
std::unique_ptr<Extension> make_joint_start(Replay& replay);

}  // namespace egret
