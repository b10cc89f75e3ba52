#pragma once

#include <vector>

#include "models/planner/expected_ends.hpp"
#include "models/planner/profile.hpp"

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
      : cluster_(cluster), cores_(cluster.class_count()), memory_(cluster.class_count()) {}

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
  /// For a job that spans classes.
  Reservation earliest_spread(const JobRequest& job, const Demand& demand, Seconds estimate, Seconds from) const;
  /// Whether the grant is free from `now` to `end`.
  bool has_room(const JobRequest& job, const Grant& grant, Seconds now, Seconds end) const;

 private:
  Bytes summed_memory(const JobShape* shape, Bytes per_core, ClassId node_class) const;
  void add(const JobRequest& job, const Grant& grant, Seconds begin, Seconds end, int sign);
  int least_supply(const JobRequest& job, ClassId node_class, Seconds begin, Seconds end) const;

  const Cluster& cluster_;
  std::vector<Profile> cores_;
  std::vector<Profile> memory_;  ///< Bytes, summed over the class's nodes.
};

}  // namespace egret
