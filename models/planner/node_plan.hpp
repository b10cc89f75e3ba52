#pragma once

#include <optional>
#include <vector>

#include "models/planner/plan.hpp"

namespace egret {

/// What each node will have free, given the running jobs, the calendar and any number of reservations on named nodes.
class NodePlan {
 public:
  /// How long a job would stay: by its estimate for the other jobs, and by its limit for the calendar.
  struct Stay {
    Seconds duration;
    Seconds longest;
  };

  explicit NodePlan(const Cluster& cluster) : cluster_(cluster) {}

  /// Starts again from the running jobs alone.
  void rebuild(const Dispatcher& dispatcher, ExpectedEnds& ends);
  void forget_before(Seconds now) { now_ = now; }
  /// Holds (-1) or releases (1) a share during [begin, end).
  void add(const NodeShare& share, Seconds begin, Seconds end, int sign);
  /// Says that a node has gained room, which may let reservations move up.
  void announce(NodeId node) { nodes_[node].gained_at = ++version_; }
  std::uint64_t version() const { return version_; }

  /// The least that the node has free in [begin, end).
  Room least(NodeId node, Seconds begin, Seconds end) const;
  /// The earliest time in [from, before) at which a node of the pool that has gained room since `version` could give
  /// the job anything, or kNever.
  Seconds earliest_gain(const Demand& demand, Demand::Pool pool, Stay stay, Seconds from, Seconds before,
                        std::uint64_t version) const;
  /// The earliest fit that starts in [from, before), on the lowest nodes of the pool that have room then.
  std::optional<Reservation> earliest(const Demand& demand, Demand::Pool pool, Stay stay, Seconds from,
                                      Seconds before) const;

 private:
  struct Timeline {
    Profile cores;
    Profile memory;
    Profile gpus;
    std::uint64_t gained_at = 0;
  };

  /// The room that the job could count on if it started then.
  Room room_for(const Demand& demand, NodeId node, Stay stay, Seconds start) const;
  /// The earliest start in [from, before) at which the node has `least` for the job, or kNever.
  Seconds first_use(const Demand& demand, NodeId node, const Room& least, Stay stay, Seconds from,
                    Seconds before) const;
  Seconds next_rise(NodeId node, Seconds time) const;

  const Cluster& cluster_;
  const Calendar* calendar_ = nullptr;
  std::vector<Timeline> nodes_;
  Seconds now_ = 0;
  std::uint64_t version_ = 0;
};

}  // namespace egret
