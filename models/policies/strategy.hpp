#pragma once

#include <string>
#include <vector>

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"

namespace egret {

inline const Parameter<std::string> kStrategy(
    {.name = "policy.strategy",
     .help = "What fuzzy and neuro-fuzzy minimize. It chooses the queue order and the node class.",
     .fallback = "slowdown",
     .choices = {"slowdown", "time", "cost", "energy"},
     .used_by = "by fuzzy and neuro-fuzzy"});

}  // namespace egret
