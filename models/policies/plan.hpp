#pragma once

#include <vector>

#include "models/core/profile.hpp"
#include "models/policies/expected_ends.hpp"

namespace egret {

struct Reservation {
  Seconds start = kNever;  ///< kNever: none, as when the job needs nodes that are down.
  Seconds end = kNever;
  Grant grant;
};

/// The cores and memory that each class will have free, given the running jobs and any number of reservations.
class Plan {
 public:
  Plan(const Cluster& cluster, std::vector<ClassId> class_order);

  /// Starts again from the running jobs alone.
  void rebuild(const Dispatcher& dispatcher, const ExpectedEnds& ends);
  void forget_before(Seconds now);
  void hold(const JobRequest& job, const Reservation& held) { add(job, held.grant, held.start, held.end, -1); }
  void release(const JobRequest& job, const Reservation& held) { add(job, held.grant, held.start, held.end, 1); }

  /// The job gives up `reservation`, if it has one, and takes its earliest fit at or after `from`.
  /// `estimate` is at the reference speed.
  void reserve_earliest(const JobRequest& job, ClassSet homes, Seconds estimate, Seconds from,
                        Reservation& reservation);
  /// Whether the grant is free from `now` to `end`.
  bool has_room(const JobRequest& job, const Grant& grant, Seconds now, Seconds end) const;

 private:
  bool uses_memory(const JobRequest& job, ClassId node_class) const;
  void add(const JobRequest& job, const Grant& grant, Seconds begin, Seconds end, int sign);
  int least_supply(const JobRequest& job, ClassId node_class, Seconds begin, Seconds end) const;
  Seconds earliest_in(const JobRequest& job, ClassId node_class, Seconds duration, Seconds now, Seconds held_from,
                      Seconds latest) const;
  Reservation earliest_spread(const JobRequest& job, Seconds estimate, Seconds now) const;

  const Cluster& cluster_;
  std::vector<ClassId> class_order_;
  std::vector<Profile> cores_;
  std::vector<Profile> memory_;  ///< Bytes, summed over the class's nodes.
};

}  // namespace egret
