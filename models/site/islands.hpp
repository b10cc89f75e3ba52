#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "models/site/site.hpp"

namespace egret {

/// Parts the cluster into islands: partitions that share no node, limit or job, directly or through others. Returns
/// each class's, numbered from 0. `named_qos` are those that jobs ask for, and `listed` their lists of partitions.
std::vector<int> find_islands(const Site& site, const Cluster& cluster, const std::set<std::string_view>& named_qos,
                              const std::set<std::string_view>& listed);

}  // namespace egret
