#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "models/core/demand.hpp"
#include "models/planner/calendar.hpp"
#include "models/planner/free_room.hpp"
#include "models/planner/pools.hpp"
#include "models/planner/power_budget.hpp"

namespace egret {

/// The planner's present: what is free on a cluster now, and what fits in it. Policies choose from its answers, and
/// each of their decisions is checked against them.
///
/// It counts cores until a job comes for which that is not exact. From then on it works node by node, in that job's
/// island. Islands are sets of classes that are scheduled apart, and until divide() all are in island 0.
class Machine {
 public:
  /// What a job holds of each node. Empty: that follows from its request and its cores.
  using Shares = std::span<const NodeShare>;

  explicit Machine(const Cluster& cluster);

  const Cluster& cluster() const { return *cluster_; }
  int free_cores() const { return total_free_; }
  /// No wider job can start there now, for want of cores or of power.
  int usable_cores(int island) const {
    const int free = islands_[island].free;
    return power_ ? std::min(free, power_->most_cores(now_)) : free;
  }
  int free_cores(const Pool& pool) const {
    int free = 0;
    for (const ClassId id : pool.classes) free += free_cores(id);
    return free;
  }
  int free_cores(ClassId node_class) const { return counts_[node_class].free; }
  /// The cores of the class's nodes that are up, busy or not.
  int working_cores(ClassId node_class) const { return counts_[node_class].working; }
  /// What is free on a node. Some of it is below 0 if a search took what another had been promised.
  Room room(NodeId node) const {
    return rooms_.empty()
               ? Room{cores_.is_free(node) || (is_asleep(node) && !is_withheld(node)) ? 1 : 0, kUnlimitedMemory}
               : rooms_[node];
  }
  /// The same by node. Empty while every node is just one core.
  const std::vector<Room>& rooms() const { return rooms_; }
  /// While that is empty and the class has no sleeping node, the ranges of its free nodes.
  const CoreSet& free_ranges(ClassId node_class) const { return cores_.ranges(node_class); }
  /// Sets the bit of each core that no job holds, asleep or not.
  void mark_free_cores(BitSet& cores) const {
    cores_.mark(cores);
    if (sleeping_cores_) sleeping_cores_->mark(cores);
  }
  bool is_up(NodeId node) const { return down_.empty() || !down_[node]; }
  /// Its cores count as those of a node that is down, each from the time at which no job holds it.
  bool is_withheld(NodeId node) const { return withheld_.contains(node); }
  bool withholds_nodes() const { return !withheld_.empty(); }
  /// The cores of a sleeping node are free, but jobs get them last, and must wait for it to wake.
  bool is_asleep(NodeId node) const { return !asleep_.empty() && asleep_[node] != 0; }
  bool has_slept() const { return sleeping_cores_.has_value(); }
  int sleeping_cores(ClassId node_class) const { return counts_[node_class].sleeping; }
  /// How long a job there would wait for that.
  Seconds wake_time(const Allocation& allocation) const { return asleep_.empty() ? 0 : longest_wake(allocation); }
  /// Null if no cap holds jobs back.
  const PowerBudget* power() const { return power_ ? &*power_ : nullptr; }
  /// The other questions leave power out. A job that is started without it waits on its cores.
  bool has_power(const JobRequest& job, const Grant& grant) const {
    return !power_ || power_->allows(power_->claim(job, grant, job.limit), now_);
  }
  const Calendar& calendar() const { return calendar_; }
  const Pools& pools() const { return pools_; }
  Pools& pools() { return pools_; }
  int island_of(ClassId node_class) const { return counts_[node_class].island; }
  /// Comes before any other change. It takes each class's island, numbered from 0.
  void divide(std::span<const int> islands);

  bool works_by_node(int island) const { return islands_[island].works_by_node; }
  /// Whether the free cores of these classes tell exactly where the job fits.
  bool can_count(const JobRequest& job, Demand::Zone classes) const;
  /// False when memory cannot run out before cores do.
  bool memory_matters(const JobRequest& job) const;
  /// Goes up by one with each change.
  std::uint64_t version() const { return version_; }

  /// Calls visit(node, room) for the class's nodes that could give the job something from now to `until`, lowest
  /// first and sleeping ones last, until that is true.
  template <class Visitor>
  bool for_each_room(const Demand& demand, ClassId node_class, Seconds until, Visitor visit) const {
    const Room least = demand.least(node_class);
    const NodeId end = cluster_->first_node(node_class + 1);
    const int rounds = sleeping_cores(node_class) > 0 ? 2 : 1;
    Room made;
    for (int round = 0; round < rounds; ++round) {
      for (NodeId node = cluster_->first_node(node_class); (node = next_room(node, end, least)) < end;) {
        if (const auto* closed = calendar_.obstacle(demand.shape(), node, node + 1, now_, until)) {
          node = closed->end;
        } else if (const NodeId found = node++; rounds == 1 || asleep_[found] == round) {
          const bool is_as_kept =
              !rooms_.empty() && !calendar_.reserves_cores();  // A room is too large to copy for each node.
          if (!is_as_kept) made = calendar_.narrowed(room(found), demand.shape(), *cluster_, found, now_, until);
          if (visit(found, is_as_kept ? rooms_[found] : made)) return true;
        }
      }
    }
    return false;
  }

  /// The job's place in the first of its classes that has room, or spread over them.
  std::optional<Allocation> place(const JobRequest& job) const;
  /// On the lowest nodes of the fastest classes that have room.
  std::optional<Allocation> place_fastest(const JobRequest& job) const;
  /// On the lowest nodes of the zone that have room, for a job with this limit.
  std::optional<Allocation> place_by_node(const Demand& demand, Demand::Zone zone, Seconds limit) const;
  /// With the grant's cores from each class. For a job that binds nodes, the grant only names the classes.
  std::optional<Allocation> place_in(const JobRequest& job, const Grant& grant) const;
  /// On these nodes, which it takes in turn. Nothing unless it can use each of them.
  std::optional<Allocation> place_on(const JobRequest& job, std::span<const NodeId> nodes) const;
  /// Whether the allocation is what the job asks for, and is free.
  bool allows(const JobRequest& job, const Allocation& allocation) const;
  bool fits(const JobRequest& job, const Grant& grant) const { return place_in(job, grant).has_value(); }
  /// The quick case of that: any free cores will do, and there are enough.
  bool fits_by_count(const JobRequest& job, const Grant& grant) const;
  /// The cores that this class can give the job now. A job that binds nodes gets all of its own or none, unless it
  /// spans classes.
  int supply(const JobRequest& job, ClassId node_class) const;

  /// Direct placement: names the cores of an allocation from one of the place functions.
  void name_cores(const Allocation& allocation, CoreSet& chosen) const;
  /// The same for a grant that fits.
  void choose_cores(const JobRequest& job, const Grant& grant, CoreSet& chosen) const {
    name_cores(place_in(job, grant).value(), chosen);
  }

  void take(const JobRequest& job, std::span<const CoreRange> cores, Shares shares = {});
  void release(const JobRequest& job, std::span<const CoreRange> cores, Shares shares = {});
  /// Counts an allocation as busy while its cores are still being looked for.
  void promise(const JobRequest& job, const Grant& grant, Shares shares = {}) { add_promise(job, grant, shares, 1); }
  void withdraw_promise(const JobRequest& job, const Grant& grant, Shares shares = {}) {
    add_promise(job, grant, shares, -1);
  }

  /// Keeps (1) this room from all jobs, or gives it back (-1).
  void set_aside(const NodeShare& share, int sign);

  /// The node must hold no job.
  void take_down(NodeId node);
  void bring_up(NodeId node);
  void set_withheld(NodeId node, bool is_withheld);
  /// The nodes [first, end) of one class, which hold no job. Wake them before any is taken, or taken down.
  void set_asleep(NodeId first, NodeId end, bool asleep);
  PowerBudget& set_power(PowerBudget budget) { return power_.emplace(std::move(budget)); }
  void set_calendar(Calendar calendar);
  void close_earlier(Seconds lead) { calendar_.close_earlier(lead); }
  /// The calendar is read from this time on.
  void set_time(Seconds now) { now_ = now; }
  Seconds now() const { return now_; }

 private:
  struct CoreCounts {
    int free = 0;  ///< Less the promised cores, so below 0 when a node fails during a search.
    int working = 0;
    int sleeping = 0;
    int island = 0;
  };

  struct Island {
    int free = 0;  ///< Cores.
    bool works_by_node = false;
  };

  NodeId next_room(NodeId from, NodeId end, const Room& least) const;
  Seconds longest_wake(const Allocation& allocation) const;
  void name_cores_awake_first(const Allocation& allocation, CoreSet& chosen) const;
  bool can_count_grant(const JobRequest& job, const Grant& grant) const;
  bool is_memory_heavy(const JobRequest& job) const { return job.memory_per_core > least_memory_per_core_; }
  bool counts_in(ClassId node_class) const { return !works_by_node(island_of(node_class)); }
  void work_by_node(ClassId node_class);
  void add_free(ClassId node_class, int cores);
  void add_room(const NodeShare& share, int sign);
  void add_held(const JobRequest& job, std::span<const CoreRange> cores, Shares shares, int sign);
  void add_promise(const JobRequest& job, const Grant& grant, Shares shares, int sign);
  void set_up(NodeId node, bool up);
  void add_working(NodeId node, int cores);
  void withhold_free_cores(NodeId node);

  const Cluster* cluster_;
  std::vector<CoreCounts> counts_;  ///< By class.
  std::vector<Island> islands_;
  Pools pools_;
  FreeCores cores_;  ///< Promised ones included.
  Counting counting_;
  std::vector<Room> rooms_;
  std::optional<RoomIndex> index_;
  std::vector<bool> down_;                          ///< Per node. Empty until a node fails.
  std::map<NodeId, std::vector<CoreId>> withheld_;  ///< With the cores that are out.
  Calendar calendar_;
  Seconds now_ = 0;
  std::uint64_t version_ = 0;
  Bytes least_memory_per_core_ = kUnlimitedMemory;
  int heavy_jobs_ = 0;  ///< Jobs on the machine that ask for more than that.
  int promises_ = 0;
  int total_free_;
  std::optional<FreeCores> sleeping_cores_;  ///< These are not among cores_.
  std::vector<std::uint8_t> asleep_;         ///< Per node. Empty until one sleeps.
  std::optional<PowerBudget> power_;
};

}  // namespace egret
