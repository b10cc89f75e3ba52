#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "models/policies/arbiter.hpp"

namespace egret {

/// A waiting job's score: highest first, ties by arrival. It may depend on the job's size, request, memory, priority,
/// estimate and age, and of two jobs that differ only in age it must not prefer the younger. Empty: order of arrival.
using QueueOrder = std::function<double(const JobRequest& job, const Estimate& estimate, Seconds now)>;

struct BackfillingRules {
  QueueOrder queue_order{};
  QueueOrder backfill_order{};
  std::unique_ptr<Predictor> predictor{};  ///< Null: estimates are the requests.
  int depth = 1;                           ///< How many blocked jobs get a reservation. 0: no backfilling.
  Seconds starvation = kNever;             ///< Jobs that have waited this long go first, oldest first.
  std::vector<ClassId> class_order{};      ///< Preferred class first. Empty: fastest first.
  std::unique_ptr<Arbiter> arbiter{};      ///< Replaces both orders.
};

/// Starts jobs in queue order while they fit, reserves for the first blocked ones, and then starts any other job that
/// delays no reservation.
std::unique_ptr<Policy> make_backfilling(const Cluster& cluster, BackfillingRules rules);

}  // namespace egret
