#pragma once

#include <filesystem>

#include "models/site/site.hpp"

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

}  // namespace egret::slurm
