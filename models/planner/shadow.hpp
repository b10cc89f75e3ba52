#pragma once

#include <vector>

#include "models/planner/node_shadow.hpp"

namespace egret {

/// EASY's reservation for one blocked job: the earliest time at which it will fit, and what may still run then.
///
/// It names no nodes. Any other job may take any room, as long as the head still fits somewhere at that time.
class Shadow {
 public:
  explicit Shadow(ExpectedEnds& ends) : ends_(ends), nodes_(ends) {}

  /// Holds for the rest of this pass. Jobs started meanwhile must be added to the ExpectedEnds.
  void protect(const Demand& head, bool by_node, const Dispatcher& dispatcher);
  /// After protect(), under a cap: the head also needs this, and its time is when it has both.
  void claim_power(PowerClaim claim, Seconds now);
  /// Whether the head still has that if another job draws so much until `end`.
  bool spares_power(Microwatts draw, Seconds end) const;

  /// kNever when the job needs nodes that are down.
  Seconds time() const { return time_; }
  /// No wider job can run past time(). On one class, these are EASY's extra processors.
  int spare_cores() const;
  /// Whether the head still fits at time() if this job is running then.
  bool spares_head(const JobRequest& job, const Allocation& allocation);
  /// Gives the picker as much of this room as spares the head, beside what it has already. Needs `by_node`, and a call
  /// of forget() when the picker is done.
  void offer_spare(NodePicker& picker, NodeId node, ClassId node_class, Room free);
  void forget(const NodePicker& picker);

  /// A job has just started (1) or ended (-1). Without these calls it gives the same answers, more slowly.
  void follow(const RunningJob& job, int sign) {
    if (by_node_) nodes_.follow(job, sign);
  }

 private:
  bool head_fits_by_count(const Grant& taken) const;
  Seconds time_by_count();

  ExpectedEnds& ends_;
  NodeShadow nodes_;
  const Machine* machine_ = nullptr;
  Demand head_;
  bool by_node_ = false;
  Seconds time_ = 0;
  PowerClaim claim_;
};

}  // namespace egret
