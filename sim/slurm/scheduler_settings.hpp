#pragma once

#include "models/core/parameter.hpp"
#include "models/site/site.hpp"

/// From Site::scheduler_keys and the `slurm.*` parameters, which override them.
namespace egret::slurm {

/// Applies the parameters that hold under every policy: the use of nodes, and what is enforced.
void override_site_keys(std::optional<Site>& site, const Settings& settings, std::vector<std::string>& notices);

/// Fills in Site::scheduler.
void configure_scheduler(Site& site, const Settings& settings, std::vector<std::string>& notices);

}  // namespace egret::slurm
