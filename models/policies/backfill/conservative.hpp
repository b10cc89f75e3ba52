#pragma once

#include <memory>

#include "models/policies/predictor.hpp"

namespace egret {

/// Conservative backfilling: every job reserves its earliest fit on arrival, and only ever moves forward.
std::unique_ptr<Policy> make_conservative(const Cluster& cluster, std::unique_ptr<Predictor> predictor);

}  // namespace egret
