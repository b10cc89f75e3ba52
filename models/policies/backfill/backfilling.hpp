#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "models/policies/backfill/arbiter.hpp"
#include "models/policies/sizes/sizing.hpp"

namespace egret {

/// A waiting job's score: highest first, ties by arrival. Empty: order of arrival.
using QueueOrder = std::function<double(const JobRequest& job, const Estimate& estimate, Seconds now)>;
/// No job of the range has a higher score in some order. See QueuePriority::bound().
using OrderBound = std::function<double(const CohortRange& range, Seconds now)>;

/// Picks the job that goes next, which then stays the head until it starts.
struct HeadChoice {
  std::size_t window = 0;  ///< It is shown so many of the oldest waiting jobs, if there are at least two.
  /// Gives a position among them.
  std::function<std::size_t(std::span<const JobRequest* const> jobs, std::size_t waiting, const Dispatcher&)> choose{};
  /// May save or resize running jobs. `oldest` is null if none waits.
  std::function<void(const JobRequest* oldest, std::size_t waiting, Dispatcher&)> before_pass{};
};

struct TrialRules {
  Seconds plain_length = 180;  ///< Unless the predictor chooses trials.
  double most_waste = 0.01;    ///< As a share of the work done, which counts as at least a week of the cores below.
  int cores = 0;               ///< Of the policy's island. 0: the whole machine's.
};

struct BackfillingRules {
  QueueOrder queue_order{};
  QueueOrder backfill_order{};
  std::unique_ptr<Predictor> predictor{};  ///< Null: estimates are the requests.
  int depth = 1;                           ///< How many blocked jobs get a reservation on a node. 0: no backfilling.
  Seconds starvation = kNever;             ///< Jobs that have waited this long go first, oldest first.
  std::vector<ClassId> class_order{};      ///< Preferred class first. Empty: Cluster::by_preference().
  OrderBasis order_basis = OrderBasis::kAnything;  ///< What the two orders look at.
  std::shared_ptr<QueuePriority> priority{};       ///< Replaces both orders.
  std::shared_ptr<BackfillRule> rule{};            ///< Null: the head is never delayed.
  std::optional<TrialRules> trials{};
  HeadChoice head_choice{};            ///< Replaces the queue order. Not with a depth above 1.
  std::optional<Sizing> sizing{};      ///< Nothing: each job runs in the size in which it arrives.
  std::array<OrderBound, 2> bounds{};  ///< Of the two orders. They only save time.
};

/// Starts jobs in queue order while they fit, reserves for the first blocked ones, and then starts any other job that
/// delays no reservation.
std::unique_ptr<Policy> make_backfilling(const Cluster& cluster, BackfillingRules rules);

/// Jobs keep their reservations, and only ever move them up. The first `depth` in queue order have one, and any other
/// starts if it delays none of them. It reads the queue order, predictor, depth, starvation, trials and sizing.
std::unique_ptr<Policy> make_conservative(const Cluster& cluster, BackfillingRules rules);

}  // namespace egret
