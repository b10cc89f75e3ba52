#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// A logged job computes for a part of its time, and then sends its messages.
struct Exchange {
  Seconds computing;
  std::shared_ptr<Activity> messages{};  ///< Null if it sends nothing.
};

/// For a job that has this `time` on these nodes.
using Communicator = std::function<Exchange(const JobRequest& job, const Allocation& place, Seconds time)>;

/// Gives scripts to logged jobs that communicate, or whose nodes have background load. It adds nothing to a run that
/// has neither.
void add_logged_execution(Scheduler& scheduler, Communicator communicate);

}  // namespace egret
