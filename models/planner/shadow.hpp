#pragma once

#include <vector>

#include "models/planner/expected_ends.hpp"

namespace egret {

/// What the nodes will supply one blocked job as the running jobs end. A cursor divides those into passed and later
/// ones. It stays in place from one head to the next, so a pass costs only what has changed since the last.
class NodeShadow {
 public:
  explicit NodeShadow(ExpectedEnds& ends) : ends_(ends) {}

  /// Moves the cursor to the first end by which the head fits, and returns it. -kNever: it fits already.
  Seconds reserve(const Demand& head, const Machine& machine);
  /// Moves it on to a later time.
  void postpone(Seconds time);
  /// The machine has just taken (1) or released (-1) the job, and `ends` knows it.
  void follow(const RunningJob& job, int sign);

  /// Counts the head's supply again if the machine has changed in some way that it has not followed.
  void catch_up();
  bool head_fits() const { return zones_met_ > 0; }
  /// Supposes that a job which outlasts the cursor holds this share of a node's room, until forget().
  void suppose(const NodeShare& share);
  void forget();
  /// Whether the head would still fit if such a job held this much of a node of the class.
  bool spares(NodeId node, ClassId node_class, const Room& share) const;

 private:
  static constexpr int kNoZone = -1;

  void restart();
  /// At the cursor.
  void count_supplies();
  template <class Visitor>
  void for_each_touched(Visitor visit) {
    const auto end = static_cast<NodeId>(freed_.size());
    for (NodeId node = 0; (node = touched_.find(node, end)) < end; ++node) visit(node);
  }
  bool is_current(std::uint64_t changes) const;
  /// What the node gives the head at the cursor, with so many `times` `more` room.
  Demand::Supply supply_then(NodeId node, ClassId node_class, int times, const Room& more) const;
  /// The node goes from having the share so many times on top of that to having it so many.
  void add_supply_of(NodeId node, const Room& share, int before, int after);
  void add_freed(const NodeShare& share, int sign);
  void pass(const ExpectedEnds::End& end, int sign);
  void pass_until_head_fits();
  bool take_back_last();

  ExpectedEnds& ends_;
  const Machine* machine_ = nullptr;
  Demand head_;
  Seconds cursor_ = -kNever;
  bool is_lost_ = true;  ///< It has missed a change that the next two do not show.
  std::uint64_t machine_version_ = 0;
  std::uint64_t ends_revision_ = 0;

  std::vector<Room> freed_;   ///< By node: what the passed jobs hold.
  BitSet touched_;            ///< The nodes for which that may not be nothing.
  std::vector<int> zone_of_;  ///< By class: a position in supplies_.
  std::vector<Demand::Supply> supplies_;
  int zones_met_ = 0;
  std::vector<Demand::Supply> true_supplies_;  ///< Empty while nothing is supposed.
};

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

  const Demand& head() const { return head_; }
  /// kNever when the job needs nodes that are down.
  Seconds time() const { return time_; }
  /// No wider job can run past time(). On one class, these are EASY's extra processors.
  int spare_cores() const;
  /// Whether the head still fits at time() if this job is running then.
  bool spares_head(const JobRequest& job, const Allocation& allocation);
  /// Gives the picker as much of this room as spares the head, beside what it has already. Needs `by_node`, and a call
  /// of forget() when the picker is done.
  void offer_spare(NodePicker& picker, NodeId node, ClassId node_class, const Room& room);
  void forget() { nodes_.forget(); }

  /// A job has just started (1) or ended (-1). Without these calls it gives the same answers, more slowly.
  void follow(const RunningJob& job, int sign) {
    if (by_node_) nodes_.follow(job, sign);
  }

 private:
  bool head_fits_by_count(const Grant& taken) const;
  Seconds time_by_count();
  /// Makes this the head's time. All jobs that end by then count as gone.
  void pass_until(Seconds time);

  ExpectedEnds& ends_;
  NodeShadow nodes_;
  const Machine* machine_ = nullptr;
  Demand head_;
  bool by_node_ = false;
  Seconds time_ = 0;
  PowerClaim claim_;
};

}  // namespace egret
