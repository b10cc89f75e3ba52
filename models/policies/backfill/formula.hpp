#pragma once

#include <string>

#include "models/policies/backfill/backfilling.hpp"

namespace egret {

/// A queue order that the user has typed.
struct Formula {
  QueueOrder order;
  OrderBasis basis;
  bool reads_priority;
};

/// A mistake is an InputError with its position. `order` needs the cluster, which may be null for a check alone.
Formula read_formula(const std::string& text, const Cluster* cluster = nullptr, Seconds log_start = 0);

}  // namespace egret
