#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// The paper's Administration Module, if the run has a site or the `administration.*` parameters ask for it: it checks
/// each job against the site's rules, and logs each user's notifications.
/// For a policy that `follows_slurm` there is always a site, with its scheduler's settings, and no job is held.
void attach_administration(Scheduler& scheduler, bool follows_slurm);
void attach_administration(Scheduler& scheduler);

}  // namespace egret
