#pragma once

#include "sim/engine/scheduler.hpp"

namespace egret {

/// How far apart the nodes of a job were.
class HopMetrics final : public Extension {
 public:
  explicit HopMetrics(Scheduler& scheduler) : platform_(scheduler.platform()) {}

  void report(Outcome& outcome) override;

 private:
  Platform& platform_;
};

/// How long the jobs looked for their nodes, how far apart those were, and how evenly the nodes were used.
class AllocationMetrics final : public Extension {
 public:
  explicit AllocationMetrics(Scheduler& scheduler) : platform_(scheduler.platform()) {}

  void report(Outcome& outcome) override;

 private:
  const Platform& platform_;
};

}  // namespace egret
