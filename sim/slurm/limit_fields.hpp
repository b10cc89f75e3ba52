#pragma once

#include "models/site/limits.hpp"
#include "sim/slurm/remarks.hpp"

namespace egret::slurm {

/// The limits of associations and QOS that are not modelled.
inline constexpr std::string_view kUnmodelledLimits =
    "GrpCPUMins GrpCPURunMins GrpJobsAccrue GrpSubmit* GrpTRESMins GrpTRESRunMins GrpWall LimitFactor MaxCPUMins* "
    "MaxJobsAccrue* MaxSubmit* MaxTRESMins* MaxTRESPerNode MaxTRESRunMins* MinCPUs* MinPrioThres* MinTRES* "
    "PreemptExemptTime UsageThres*";

/// The record's limits on one job: MaxWall, MaxTRES and their older forms.
void read_job_limits(const Record& record, JobLimits& limits, Remarks& remarks);

/// The limits over several jobs whose keys are such as `before` + "TRES" + `after`, in lower case.
void read_active_limits(const Record& record, std::string_view before, std::string_view after, UserRule& rule,
                        Remarks& remarks);

}  // namespace egret::slurm
