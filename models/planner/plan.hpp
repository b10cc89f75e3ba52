#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "models/planner/expected_ends.hpp"
#include "models/planner/failed_searches.hpp"

namespace egret {

struct Reservation {
  Seconds start = kNever;  ///< kNever: none, as when the job needs nodes that are down.
  Seconds end = kNever;
  Grant grant;
  std::vector<NodeShare> nodes{};  ///< Empty where counting is exact.
  std::uint64_t searched_at = 0;   ///< NodePlan::version() when it was last known to be the earliest.
  Microwatts draw = 0;
};

/// The cores and memory that each class will have free, given the running jobs and any number of reservations. Where
/// counting is exact this is the whole plan. Elsewhere it rules out times before NodePlan looks at the nodes.
class Plan {
 public:
  explicit Plan(const Cluster& cluster)
      : cluster_(cluster),
        cores_(cluster.class_count()),
        memory_(cluster.class_count()),
        failed_(cluster.class_count()) {}

  /// Starts again from the running jobs alone.
  void rebuild(const Dispatcher& dispatcher, const ExpectedEnds& ends);
  void forget_before(Seconds now);
  void hold(const JobRequest& job, const Reservation& held) { add(job, held.grant, held.start, held.end, -1); }
  void release(const JobRequest& job, const Reservation& held) { add(job, held.grant, held.start, held.end, 1); }

  /// The earliest time from `from` at which this class alone has enough for `duration`. The rest is as for
  /// Profile::earliest().
  Seconds earliest_in(const Demand& demand, ClassId node_class, Seconds duration, Seconds from, Seconds held_from,
                      Seconds latest) const;
  /// The job gives up `reservation`, if it has one, and takes its earliest fit at or after `from`.
  /// `estimate` is at the reference speed.
  void move_up(const JobRequest& job, const Demand& demand, Seconds estimate, Seconds from, Reservation& reservation);
  /// Whether the cores of one class are all that such jobs need.
  bool counts_only_cores(const Demand& demand) const {
    return demand.classes().size() == 1 &&
           summed_memory(demand.shape(), demand.memory_per_core(), demand.classes()[0]) == 0;
  }
  /// For many of those. See Profile::move_up().
  void move_up(const Demand& demand, Seconds estimate, Seconds from, std::vector<Wave>& waves);
  /// For a job that spans classes.
  Reservation earliest_spread(const JobRequest& job, const Demand& demand, Seconds estimate, Seconds from) const;
  std::int64_t free_cores_at(Seconds time) const {
    return std::transform_reduce(cores_.begin(), cores_.end(), std::int64_t{0}, std::plus(), [&](const Profile& free) {
      return std::max<std::int64_t>(0, free.steps_from(time).front().free);
    });
  }
  /// Whether the grant is free from `now` to `end`.
  bool has_room(const JobRequest& job, const Grant& grant, Seconds now, Seconds end) const;

 private:
  Bytes summed_memory(const JobShape* shape, Bytes per_core, ClassId node_class) const;
  void add(const JobRequest& job, const Grant& grant, Seconds begin, Seconds end, int sign);
  /// Where a search of the cores can begin, for a job that holds them from `held_from`.
  Seconds first_worth_trying(ClassId node_class, int cores, Seconds duration, Seconds from, Seconds held_from) const;
  int least_supply(const JobRequest& job, ClassId node_class, Seconds begin, Seconds end) const;

  const Cluster& cluster_;
  std::vector<Profile> cores_;
  std::vector<Profile> memory_;                 ///< Bytes, summed over the class's nodes.
  mutable std::vector<FailedSearches> failed_;  ///< Of the cores.
};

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
  /// The room that the job could count on if it started then.
  Room room_for(const Demand& demand, NodeId node, Stay stay, Seconds start) const;
  /// The earliest time in [from, before) at which a node of the zone that has gained room since `version` could give
  /// the job anything, or kNever.
  Seconds earliest_gain(const Demand& demand, Demand::Zone zone, Stay stay, Seconds from, Seconds before,
                        std::uint64_t version) const;
  /// The earliest fit that starts in [from, before), on the lowest nodes of the zone that have room then.
  std::optional<Reservation> earliest(const Demand& demand, Demand::Zone zone, Stay stay, Seconds from,
                                      Seconds before) const;

 private:
  /// Tenants do not compare as amounts do, so each is kept by itself.
  struct Tenant {
    Seconds begin;
    Seconds end;
    Tenancy tenancy;
  };

  struct Timeline {
    Profile cores;
    Profile memory;
    Profile gpus;
    std::vector<Profile> others;  ///< Room::resources, and the tenancy's two sides. Empty where none is in use.
    std::vector<Tenant> tenants;
    std::uint64_t gained_at = 0;
  };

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
