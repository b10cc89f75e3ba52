#pragma once

#include <array>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

inline constexpr Bytes kUnlimitedMemory = std::numeric_limits<Bytes>::max();

/// Cores, memory and GPUs of one node.
struct Room {
  int cores = 0;
  Bytes memory = 0;
  int gpus = 0;

  static Room of_idle(const NodeClass& nodes) {
    return {nodes.cores, nodes.memory.value_or(kUnlimitedMemory), nodes.accelerators};
  }

  /// How many cores fit here with this much memory each.
  int cores_with(Bytes memory_per_core) const {
    if (cores <= 0 || memory < 0) return 0;
    return memory_per_core == 0 ? cores : static_cast<int>(std::min<Bytes>(cores, memory / memory_per_core));
  }
  bool holds(const Room& other) const { return cores >= other.cores && memory >= other.memory && gpus >= other.gpus; }
  void add(int more_cores, Bytes memory_per_core) {
    cores += more_cores;
    memory += more_cores * memory_per_core;
  }
  Room plus(int times, const Room& other) const {
    return {cores + times * other.cores, memory + times * other.memory, gpus + times * other.gpus};
  }
  Room at_most(const Room& other) const {
    return {std::min(cores, other.cores), std::min(memory, other.memory), std::min(gpus, other.gpus)};
  }
  bool operator==(const Room&) const = default;
};

/// What a job holds of one node. Memory that has no limit is not held.
struct NodeShare {
  NodeId node;
  Room room;

  bool operator==(const NodeShare&) const = default;
};

/// Where a job runs.
struct Allocation {
  Grant grant;
  std::vector<NodeShare> nodes{};  ///< Ascending. Empty: any free cores of the grant's classes will do.
};

/// A request as the nodes of one cluster see it. This is the one definition of what fits: every question about now or
/// later adds up supply() over some nodes and asks is_met_by().
///
/// A job with a node count takes one slice on each of that many nodes. Where its cores or GPUs do not divide evenly,
/// some slices have one more, which makes up to three sizes, each of which holds the next.
class Demand {
 public:
  static constexpr int kSizes = 3;
  /// For each size, the nodes that have room for it. For a job without slices, the first is the cores that it can use.
  using Supply = std::array<int, kSizes>;
  /// Classes over which one allocation may spread, preferred first.
  using Zone = std::span<const ClassId>;

  Demand() = default;
  /// `order` has the preferred class first. Empty: Cluster::by_preference().
  Demand(const JobRequest& job, const Cluster& cluster, std::span<const ClassId> order = {});

  /// The classes that could hold the whole job. If there is none, or the cluster spreads jobs, those over which it
  /// spreads.
  Zone classes() const { return {classes_.data(), classes_.size()}; }
  bool spans_classes() const { return spans_classes_; }
  bool is_possible() const { return !classes_.empty(); }
  /// classes() as a set; none if it spans them.
  ClassSet homes() const { return homes_; }
  /// classes() as a set, in either case.
  ClassSet class_set() const {
    ClassSet all = homes_;
    for (const ClassId id : spans_classes_ ? classes() : Zone()) all |= class_bit(id);
    return all;
  }
  /// The same job, confined to those of its classes that `keeps`.
  template <class Test>
  Demand within(Test keeps) const {
    Demand confined = *this;
    confined.classes_.clear();
    std::ranges::copy_if(classes_, std::back_inserter(confined.classes_), keeps);
    confined.note_homes();
    return confined;
  }
  /// The same job, confined to a set of its homes. The empty set changes nothing.
  Demand within_homes(ClassSet homes) const {
    return within([&](ClassId id) { return homes == 0 || contains(homes, id); });
  }

  /// Calls attempt(zone) for each home in turn, or once with all classes that it spans, until a result is true.
  template <class Attempt>
  auto first_of_zones(Attempt attempt) const -> decltype(attempt(Zone())) {
    if (spans_classes_ && is_possible()) return attempt(classes());
    for (std::size_t home = 0; home < classes_.size(); ++home) {
      if (auto result = attempt(classes().subspan(home, 1))) return result;
    }
    return {};
  }
  /// For a job that spans classes: those of the highest speed, those of the two highest, and so on, where that is
  /// enough.
  std::vector<std::vector<ClassId>> zones_by_speed() const;

  int cores() const { return cores_; }
  Bytes memory_per_core() const { return memory_per_core_; }
  const JobShape* shape() const { return shape_; }
  /// 0 for a job without slices.
  int nodes() const { return nodes_; }
  bool is_exclusive() const { return nodes_ > 0 && shape_->exclusive; }

  /// What one node of the class gives it out of `free`.
  Supply supply(ClassId node_class, const Room& free) const {
    if (nodes_ == 0) return {free.cores_with(memory_per_core_)};
    const auto fits = [&](int size) { return free.holds(slice(node_class, size)) ? 1 : 0; };
    return {fits(0), fits(1), fits(2)};
  }
  bool is_met_by(const Supply& supply) const {
    return supply[0] >= need_[0] && supply[1] >= need_[1] && supply[2] >= need_[2];
  }
  /// What it takes of a node of the class: a slice of this size, or for a job without slices one core.
  Room slice(ClassId node_class, int size = 0) const {
    const NodeClass& nodes = cluster_->classes()[node_class];
    const Room& own = slices_[size];
    return {is_exclusive() ? std::max(own.cores, nodes.cores) : own.cores, nodes.memory ? own.memory : 0, own.gpus};
  }
  /// A node with less than this gives it nothing.
  Room least(ClassId node_class) const { return slice(node_class, kSizes - 1); }

  /// The cores that it holds if it lies in this class alone.
  int cores_in(ClassId node_class) const { return is_exclusive() ? nodes_ * slice(node_class).cores : cores_; }
  /// The fast path: takes cores from the zone's classes in turn, up to free_cores(class) of each. What it refuses does
  /// not fit, and where Counting::is_exact() what it grants does. `grant` may be null.
  template <class CountOfClass>
  bool count_out(Zone zone, CountOfClass free_cores, Grant* grant = nullptr) const {
    if (zone.size() > 1) return count_across(zone, free_cores, grant);
    const int cores = cores_in(zone[0]);
    if (grant != nullptr) set_grant(*grant, {zone[0], cores});
    return free_cores(zone[0]) >= cores;
  }

  bool operator==(const Demand&) const = default;

 private:
  friend class NodePicker;

  template <class CountOfClass>
  [[gnu::noinline]] bool count_across(Zone zone, CountOfClass free_cores, Grant* grant) const {
    if (grant != nullptr) grant->clear();
    int missing = nodes_ > 0 ? nodes_ : cores_;
    for (const ClassId id : zone) {
      const int free = static_cast<int>(free_cores(id));
      if (free <= 0) continue;
      const int unit = least(id).cores;
      const int units = std::min({missing, free / unit, idle_supply(id)[nodes_ > 0 ? 2 : 0]});
      if (units > 0 && grant != nullptr) add_to_grant(*grant, id, units * unit);
      missing -= units;
      if (missing == 0) return true;
    }
    return false;
  }
  void cut_slices(const JobRequest& job);
  void note_homes();
  Supply idle_supply(ClassId node_class) const;

  const Cluster* cluster_ = nullptr;
  const JobShape* shape_ = nullptr;
  int cores_ = 0;
  int nodes_ = 0;
  Bytes memory_per_core_ = 0;
  std::array<Room, kSizes> slices_{};  ///< Largest first.
  Supply need_{};                      ///< For each size, the slices that are at least as large.
  boost::container::small_vector<ClassId, 4> classes_;
  ClassSet homes_ = 0;
  bool spans_classes_ = true;
};

inline void add_supply(Demand::Supply& total, int times, const Demand::Supply& more) {
  for (int size = 0; size < Demand::kSizes; ++size) total[size] += times * more[size];
}

/// Makes an allocation out of the nodes that it is offered. It gets there whenever their supply meets the demand.
class NodePicker {
 public:
  explicit NodePicker(const Demand& demand);

  /// What the job would take of this room: the largest slice that it lacks, or as many cores as it can.
  std::optional<Room> share_of(ClassId node_class, const Room& free) const;
  Room least(ClassId node_class) const { return demand_.least(node_class); }
  /// `share` is from share_of().
  void add(NodeId node, ClassId node_class, const Room& share);
  /// Both steps. True once the job has all that it needs.
  bool offer(NodeId node, ClassId node_class, const Room& free);
  /// As offer() for each of so many like nodes, for one who needs no allocation. Returns how many the job would take.
  int count_off(int nodes, ClassId node_class, const Room& free);
  bool is_complete() const { return missing_[0] == 0 && missing_[1] == 0 && missing_[2] == 0; }
  const std::vector<NodeShare>& shares() const { return allocation_.nodes; }
  /// Nothing unless it is complete.
  std::optional<Allocation> finish();

 private:
  int size_for(ClassId node_class, const Room& free) const;

  const Demand& demand_;
  Demand::Supply missing_;  ///< Slices of each size, or cores.
  Allocation allocation_;
};

/// The fewest nodes that could hold the job: its own count, if it has one.
int fewest_nodes(const JobRequest& job, const Cluster& cluster);

/// Why a job can never run on the cluster.
inline constexpr std::string_view kTooManyCores = "needs more cores than the machine has";
inline constexpr std::string_view kTooMuchMemory = "needs more memory than the nodes have";
std::string_view why_it_never_fits(const JobRequest& job, const Cluster& cluster);

/// Calls visit(NodeShare) for each node of a job that holds these cores.
template <class Visitor>
void for_each_share(const JobRequest& job, const Cluster& cluster, std::span<const CoreRange> cores, Visitor visit) {
  const int nodes = job.binds_nodes() ? cluster.nodes_of(cores) : 0;
  int gpus_left_over = nodes > 0 ? job.gpus() % nodes : 0;
  NodeShare share{-1, {}};
  bool has_memory_limit = false;
  const auto flush = [&] {
    if (share.room.cores == 0) return;
    if (has_memory_limit) {
      share.room.memory =
          nodes > 0 ? (job.cores * job.memory_per_core + nodes - 1) / nodes : share.room.cores * job.memory_per_core;
    }
    if (nodes > 0) share.room.gpus = job.gpus() / nodes + (gpus_left_over-- > 0 ? 1 : 0);
    visit(share);
  };
  for (const CoreRange& range : cores) {
    const bool is_limited = cluster.classes()[cluster.class_of_core(range.begin)].memory.has_value();
    cluster.for_each_node({&range, 1}, [&](NodeId node, int count) {
      if (node != share.node) {
        flush();
        share = {node, {}};
        has_memory_limit = is_limited;
      }
      share.room.cores += count;
    });
  }
  flush();
}

}  // namespace egret
