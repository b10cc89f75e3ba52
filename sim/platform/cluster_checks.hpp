#pragma once

#include "models/core/cluster.hpp"

namespace egret {

std::int64_t total_nodes(const std::vector<NodeClass>& classes);

/// Why no platform can have these classes: they are past a limit, or their nodes' names clash. Nothing if one can.
std::optional<std::string> problem_with(const std::vector<NodeClass>& classes);

}  // namespace egret
