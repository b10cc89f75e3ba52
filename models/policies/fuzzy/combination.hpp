#pragma once

#include "models/core/parameter.hpp"
#include "models/policies/backfill/backfilling.hpp"
#include "models/policies/fuzzy/constants.hpp"

namespace egret {

/// The paper's combination step: turns estimates into a queue order, backfilling decisions and a choice of node class,
/// by `policy.strategy`. docs/neuro-fuzzy.md has the equations. Without `constants`, it takes the preset's.
BackfillingRules combination_rules(const Cluster& cluster, const Settings& settings,
                                   std::unique_ptr<Predictor> predictor,
                                   const std::optional<CombinationConstants>& constants = {});

}  // namespace egret
