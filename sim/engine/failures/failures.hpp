#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// Makes nodes fail as the `failures.*` parameters say. Links and messages fail in the protocol's transport.
void attach_failures(Scheduler& scheduler);

}  // namespace egret
