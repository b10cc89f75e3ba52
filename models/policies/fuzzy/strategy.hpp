#pragma once

#include "models/policies/policy_context.hpp"

namespace egret {

/// What `policy.strategy` has the combination step minimize.
class Strategy {
 public:
  explicit Strategy(const PolicyContext& context) : class_order(context.cluster.by_preference()) {
    const std::string name = context.settings.get(kStrategy);
    minimizes_slowdown = name == "slowdown" || name == "carbon";
    for (const NodeClass& nodes : context.cluster.classes()) {
      const double hourly = name == "cost"                         ? nodes.price
                            : name == "energy" || name == "carbon" ? nodes.busy_watts - nodes.idle_watts
                                                                   : 0;
      class_costs.push_back(hourly / (nodes.cores * nodes.speed));
    }
    std::ranges::stable_sort(class_order, {}, [&](ClassId id) { return class_costs[id]; });
  }

  /// What a second of a job's waiting costs, in the units of Estimate::urgency.
  double cost_of_waiting(const JobRequest& job, double urgency) const {
    constexpr double kEvenUrgency = 0.002;
    return job.priority * (minimizes_slowdown ? urgency : kEvenUrgency);
  }

  bool minimizes_slowdown;
  std::vector<double> class_costs;   ///< For one unit of work.
  std::vector<ClassId> class_order;  ///< The cheapest first.
};

}  // namespace egret
