#pragma once

#include "sim/platform/platform.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {

inline const Parameter<std::string> kAdministrationRules(
    {.name = "administration.rules",
     .help = "JSON file of the site: limits by queue, user, account and QOS, and reservations.",
     .is_file = true});

/// The platform's site with the `site.*` files, then the rules file, then the `site.*` changes. Nothing if there is
/// none of them.
std::optional<Site> assemble_site(const Platform& platform, const Settings& settings, std::vector<std::string>& notices,
                                  LogDates dates = {});

/// Whether Slurm's scheduler would preempt jobs there.
bool site_preempts(const Platform& platform, const Settings& settings);

}  // namespace egret
