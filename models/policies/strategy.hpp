#pragma once

#include <string>
#include <vector>

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"

namespace egret {

inline const Parameter<std::string> kStrategy(
    {.name = "policy.strategy",
     .help = "What fuzzy and neuro-fuzzy minimize. It chooses the queue order and the node class. Under any policy, "
             "carbon also puts jobs off until electricity is cleaner.",
     .fallback = "slowdown",
     .choices = {"slowdown", "time", "cost", "energy", "carbon"},
     .used_by = "by fuzzy and neuro-fuzzy"});

}  // namespace egret
