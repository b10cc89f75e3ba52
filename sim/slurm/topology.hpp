#pragma once

#include "sim/slurm/cluster_records.hpp"

namespace egret::slurm {

/// The topology.conf beside a slurm.conf with these settings, if they call for one and it is there.
std::optional<std::filesystem::path> topology_file(const Record& settings, const std::filesystem::path& folder);

/// By ascending level. Empty unless the settings name a tree.
std::vector<NetworkSwitch> read_topology(const Record& settings, const std::filesystem::path& folder, Remarks& remarks);

/// The nodes of each part of the network that no switch joins to another.
std::vector<std::vector<std::string>> fabrics_of(const std::vector<NetworkSwitch>& switches);

}  // namespace egret::slurm
