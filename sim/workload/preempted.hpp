#pragma once

#include <functional>

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

inline const Parameter<std::string> kPreemptedAttempts(
    {.name = "workload.preempted",
     .help = "Replay each attempt that the log's scheduler preempted as a job, or merge the attempts into one job with "
             "the first's submission and the last's run time. Unset: merge if the site preempts.",
     .choices = {"replay", "merge"},
     .used_by = "on a log with preempted attempts"});

/// Applies `workload.preempted`. `site_preempts` is asked only if that is unset and the log has a preempted attempt.
void settle_preempted_attempts(Workload& workload, const Settings& settings,
                               const std::function<bool()>& site_preempts);

}  // namespace egret
