#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"
#include "sim/platform/platform.hpp"

namespace egret {

/// A node or a link is down during [from, until).
struct Outage {
  int target = 0;
  Seconds from = 0;
  Seconds until = kNever;
};

/// How the nodes, or the links, fail.
struct OutagePlan {
  std::vector<Outage> listed;
  std::optional<Seconds> mtbf;  ///< Of each one.
  Seconds mean_repair = 0;

  bool empty() const { return listed.empty() && !mtbf; }
};

/// The chances that a message of the protocol is lost, late or duplicated, during [from, until).
struct MessageFaults {
  double loss = 0;
  double lateness = 0;
  double duplication = 0;
  Seconds delay = 0;  ///< The most by which a late message is late.
  Seconds from = -kNever;
  Seconds until = kNever;
};

/// Everything that goes wrong in a run.
struct FaultPlan {
  OutagePlan nodes;
  OutagePlan links;
  std::vector<std::string> link_names;  ///< By the links' `target`. Empty unless links fail.
  std::vector<MessageFaults> messages;  ///< The first that covers an instant holds.
  Seconds last_listed_change = -kNever;
  OutagePlan scheduler{};  ///< The central one. It is no part of empty(), since the nodes do not feel it.

  bool empty() const { return nodes.empty() && links.empty() && messages.empty(); }
};

/// From the `failures.*` parameters, and the file that one of them names, on the workload's clock.
FaultPlan read_fault_plan(const Settings& settings, const Platform& platform, const Workload& workload);

}  // namespace egret
