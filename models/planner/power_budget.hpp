#pragma once

#include <cstdint>
#include <vector>

#include "models/core/demand.hpp"
#include "models/planner/profile.hpp"

namespace egret {

using Microwatts = std::int64_t;

/// What a job needs of the cap: so much, for so long from its decision.
struct PowerClaim {
  Microwatts draw = 0;
  Seconds span = 0;
};

/// The power cap as a resource: what it leaves for jobs over time, and what they hold of that.
///
/// A `load` is a Profile of what some jobs and reservations take, and so is never above 0.
class PowerBudget {
 public:
  /// `headroom` is the cap less what the nodes draw with no job. `core_watts` has what one core of each class adds. A
  /// job may begin up to `lead` after its decision.
  PowerBudget(const Cluster& cluster, Profile headroom, std::vector<double> core_watts, Seconds lead);

  /// For this time at the reference speed.
  PowerClaim claim(const JobRequest& job, const Grant& grant, Seconds time) const;
  /// The largest that any place of the job could make.
  PowerClaim most_claim(const Demand& demand, Seconds time) const;

  /// Whether the cap will never again have room for it, even with no other job. Planners let such a job have its turn,
  /// at which it is rejected.
  bool is_hopeless(PowerClaim claim, Seconds now) const {
    return claim.draw > lasting_ && earliest(claim, now, Profile()) == kNever;
  }
  /// The first time at or after `from` from which it fits, or kNever if that is after `latest`.
  Seconds earliest(PowerClaim claim, Seconds from, const Profile& load, Seconds latest = kNever) const;
  bool fits(PowerClaim claim, Seconds from, const Profile& load) const {
    return earliest(claim, from, load, from) == from;
  }

  /// Whether it fits now, beside the claims that are held.
  bool has_room(PowerClaim claim, Seconds now) const;
  /// The same for a policy, which must also let the jobs go first that have cores and wait for power.
  bool allows(PowerClaim claim, Seconds now) const {
    return (!has_waiters_ && has_room(claim, now)) || is_hopeless(claim, now);
  }
  Microwatts headroom(Seconds time) const { return headroom_.steps_from(time).front().free; }
  /// No wider job has so much power.
  int cores_for(Microwatts draw) const {
    return static_cast<int>(
        std::min<double>(static_cast<double>(std::max<Microwatts>(draw, 0) + 1) * cores_per_draw_ + 1e-3, 1e9));
  }
  /// No wider job has room now. With nothing held there is no bound, so that hopeless jobs get their turn.
  int most_cores(Seconds now) const {
    return held_ == 0 ? std::numeric_limits<int>::max() : cores_for((is_constant_ ? lasting_ : headroom(now)) - held_);
  }

  /// Holds (1) or releases (-1) a job's draw. It counts for the future until `deadline`.
  void hold(Microwatts draw, Seconds deadline, int sign);
  void set_waiters(bool are_any) { has_waiters_ = are_any; }

 private:
  double gpu_watts(const JobShape* shape, ClassId node_class) const;

  const Cluster* cluster_;
  Profile headroom_;
  Microwatts lasting_;  ///< The headroom after its last change.
  bool is_constant_;
  std::vector<double> core_watts_;
  double cores_per_draw_;  ///< In the thriftiest class.
  Seconds lead_;
  Microwatts held_ = 0;
  Profile load_;  ///< Kept only for a cap that changes.
  bool has_waiters_ = false;
};

}  // namespace egret
