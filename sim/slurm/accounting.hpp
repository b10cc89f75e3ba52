#pragma once

#include <filesystem>

#include "models/site/limits.hpp"
#include "models/site/site.hpp"
#include "sim/slurm/field.hpp"

/// What sacctmgr exports. Each reader replaces the site's own part of that kind, and adds to `notices`.
namespace egret::slurm {

/// The file of `sacctmgr dump`.
void read_associations(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices);

/// The output of `sacctmgr -P show qos`, with any of its columns.
void read_qos(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices);

/// The output of `sshare --all --parsable2`, for a site that has its accounts.
void read_usage(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices);

/// For a site from a slurm.conf, once both are read: keeps only what its AccountingStorageEnforce has Slurm enforce.
void apply_enforcement(Site& site, std::vector<std::string>& notices);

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
