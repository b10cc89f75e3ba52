#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// What a policy does with the site itself, from PolicyContext::site.
struct PolicyAtSite {
  bool keeps_quotas = false;   ///< It tests the limits over several jobs at each start, so the gate holds none.
  bool follows_slurm = false;  ///< It reads the scheduler's keys, priorities, shares and preemption.
};

/// The paper's Administration Module, if the run has a site or the `administration.*` parameters ask for it: it checks
/// each job against the site's rules, and logs each user's notifications.
void attach_administration(Scheduler& scheduler, PolicyAtSite policy);
void attach_administration(Scheduler& scheduler);

}  // namespace egret
