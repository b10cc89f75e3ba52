#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// The paper's Administration Module, if the `administration.*` parameters ask for it: it checks each job against the
/// site's rules, and logs each user's notifications.
void attach_administration(Scheduler& scheduler);

}  // namespace egret
