#pragma once

#include <functional>

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// An export holds the jobs that ended after it began, so it starts with a thin tail of jobs from before. This finds
/// Workload::export_start, and lets those jobs run or wait then as they did in the log. Either time is kNever if
/// unknown.
void close_lead_in(Workload& workload, Seconds first_start, Seconds first_end, const Settings& settings);

/// How many jobs are submitted before `time`.
std::size_t jobs_before(const Workload& workload, Seconds time);

/// How many jobs are from before the export began. They come first.
std::size_t carried_in(const Workload& workload);

/// Applies `workload.preempted`. `site_preempts` is asked only if that is unset and the log has a preempted attempt.
void settle_preempted_attempts(Workload& workload, const Settings& settings,
                               const std::function<bool()>& site_preempts);

}  // namespace egret
