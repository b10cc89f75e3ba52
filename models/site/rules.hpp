#pragma once

#include <functional>
#include <string>

#include "models/site/site.hpp"

namespace egret {

using Rules = Site;

/// Reads a rules file. `node_name` replaces the cluster's own names.
Site read_rules(const std::string& file, const Cluster& cluster,
                const std::function<std::string(NodeId)>& node_name = {});

}  // namespace egret
