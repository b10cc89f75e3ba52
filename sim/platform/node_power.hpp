#pragma once

#include <vector>

#include "models/core/cluster.hpp"
#include "models/core/json.hpp"
#include "models/core/parameter.hpp"

namespace egret {

/// The keys of a JSON class that are about power. Its speed must have been read.
void read_node_power(const JsonField& field, NodeClass& nodes);

/// Gives every class what the `platform.*` parameters say of power.
void override_node_power(std::vector<NodeClass>& classes, const Settings& settings);

/// Whether the state may follow those that the class has: it is slower than they are, and draws no more.
bool is_next_slower(const PowerState& state, const NodeClass& nodes);

}  // namespace egret
