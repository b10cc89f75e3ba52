#pragma once

#include <string>

#include "sim/explain/wait_analysis.hpp"

namespace egret {

/// "45 s", "3 min 20 s", "2 h 5 min" or "3 d 4 h".
std::string spoken_duration(Seconds duration);

/// What the job asked for and got, and the policy's estimate against the truth.
/// A subprogram is recorded with the shape that it ran in, which need not be the one that it asked for.
std::string job_text(const Cluster& cluster, const PastJob& job, bool is_subprogram = false);

/// The wait by cause, and the other jobs that had a part in it.
std::string wait_text(const PastJob& job, const WaitAnalysis& analysis);

}  // namespace egret
