#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "models/core/room.hpp"

namespace egret {

/// Where a job runs.
struct Allocation {
  Grant grant;
  std::vector<NodeShare> nodes{};  ///< Ascending. Empty: any free cores of the grant's classes will do.
};

/// A request as the nodes of one cluster see it. This is the one definition of what fits: every question about now or
/// later adds up supply() over some nodes and asks is_met_by().
///
/// A job with a node count takes one slice on each of that many nodes. Where its cores or GPUs do not divide evenly,
/// some slices have one more, which makes up to three sizes, each of which holds the next. JobShape::slices names the
/// sizes outright.
class Demand {
 public:
  static constexpr int kSizes = 4;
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

  /// Calls attempt(zone) for each home in turn, or with all classes that it spans in each fabric, until a result is
  /// true.
  template <class Attempt>
  auto first_of_zones(Attempt attempt) const -> decltype(attempt(Zone())) {
    for (std::size_t first = 0, end = 0; first < classes_.size(); first = end) {
      end = !spans_classes_ ? first + 1 : has_fabrics_ ? end_of_fabric(first) : classes_.size();
      if (auto result = attempt(classes().subspan(first, end - first))) return result;
    }
    return {};
  }
  /// Supplies add up only within one.
  int fabric_of(ClassId node_class) const { return has_fabrics_ ? cluster_->classes()[node_class].fabric : 0; }
  /// For a job that spans classes: those of the highest speed, those of the two highest, and so on, where that is
  /// enough.
  std::vector<std::vector<ClassId>> zones_by_speed() const;

  int cores() const { return cores_; }
  Bytes memory_per_core() const { return memory_per_core_; }
  const JobShape* shape() const { return shape_; }
  /// 0 for a job without slices.
  int nodes() const { return nodes_; }
  bool is_exclusive() const { return nodes_ > 0 && shape_->exclusive; }
  /// Whether more than cores, memory and GPUs decide where it fits.
  bool is_intricate() const { return is_intricate_; }

  /// What one node of the class gives it out of `free`.
  Supply supply(ClassId node_class, const Room& free) const {
    if (is_intricate_) [[unlikely]]
      return intricate_supply(node_class, free);
    return plain_supply(node_class, free.cores, free.memory, free.gpus);
  }
  /// The same for a job that is not intricate.
  Supply plain_supply(ClassId node_class, int cores, Bytes memory, int gpus) const {
    if (nodes_ == 0) return {Room::cores_with(cores, memory, memory_per_core_)};
    const auto fits = [&](int size) {
      const Size own = size_in(node_class, size);
      return cores >= own.cores && memory >= own.memory && gpus >= own.gpus ? 1 : 0;
    };
    const int fits_least = fits(2);
    return fits_least == 0 ? Supply{} : Supply{fits(0), fits(1), 1, 1};
  }
  bool is_met_by(const Supply& supply) const {
    return supply[0] >= need_[0] && supply[1] >= need_[1] && supply[2] >= need_[2] && supply[3] >= need_[3];
  }
  /// What it takes of a node of the class: a slice of this size, or for a job without slices so many `times` one core.
  Room slice(ClassId node_class, int size = 0, int times = 1) const {
    const Size own = size_in(node_class, size);
    Room room{times * own.cores, times * own.memory, own.gpus};
    if (is_intricate_) [[unlikely]]
      complete(room, node_class);
    return room;
  }
  /// A node with less than this gives it nothing.
  Room least(ClassId node_class) const { return slice(node_class, least_size(node_class)); }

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

  struct Size {
    int cores;
    int gpus;
    Bytes memory;

    bool operator==(const Size&) const = default;
  };

  Size size_in(ClassId node_class, int size) const {
    const NodeClass& nodes = cluster_->classes()[node_class];
    const Size& own = sizes_[size];
    return {is_exclusive() ? std::max(own.cores, nodes.real_cores()) : own.cores, own.gpus,
            nodes.memory ? own.memory : 0};
  }
  bool may_lie_in(ClassId node_class, int size) const;
  int least_size(ClassId node_class) const {
    int size = kSizes - 1;
    while (is_intricate_ && size > 0 && !may_lie_in(node_class, size)) --size;
    return size;
  }
  void complete(Room& slice, ClassId node_class) const;
  Supply intricate_supply(ClassId node_class, const Room& free) const;
  std::size_t end_of_fabric(std::size_t first) const;
  void keep_fabrics_that_suffice();

  template <class CountOfClass>
  [[gnu::noinline]] bool count_across(Zone zone, CountOfClass free_cores, Grant* grant) const {
    if (grant != nullptr) grant->clear();
    int missing = nodes_ > 0 ? nodes_ : cores_;
    for (const ClassId id : zone) {
      const int free = static_cast<int>(free_cores(id));
      if (free <= 0) continue;
      const int unit = least(id).cores;
      const int units = std::min({missing, free / unit, idle_supply(id)[nodes_ > 0 ? least_size(id) : 0]});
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
  std::array<Size, kSizes> sizes_{};  ///< Largest first.
  Supply counts_{};                   ///< Of the slices of each size, or of cores.
  Supply need_{};                     ///< The same, with the larger slices that could take the same nodes.
  boost::container::small_vector<ClassId, 4> classes_;
  ClassSet homes_ = 0;
  bool spans_classes_ = true;
  bool has_fabrics_ = false;
  bool is_intricate_ = false;
};

inline void add_supply(Demand::Supply& total, int times, const Demand::Supply& more) {
  for (int size = 0; size < Demand::kSizes; ++size) total[size] += times * more[size];
}

/// Several times quicker than a comparison.
inline bool is_nothing(const Demand::Supply& supply) { return (supply[0] | supply[1] | supply[2] | supply[3]) == 0; }

/// The sum of what nodes of any classes supply a job.
class SupplyTotal {
 public:
  explicit SupplyTotal(const Demand& demand) : demand_(&demand) {}

  void add(ClassId node_class, int times, const Demand::Supply& supply) {
    const int fabric = demand_->fabric_of(node_class);
    add_supply(fabric == 0 ? first_ : later(fabric), times, supply);
  }
  void add(ClassId node_class, int times, const Room& free) {
    add(node_class, times, demand_->supply(node_class, free));
  }
  bool is_enough() const { return demand_->is_met_by(first_) || (!later_.empty() && fabric()); }
  /// The first in which it is enough.
  std::optional<int> fabric() const;

 private:
  Demand::Supply& later(int fabric);

  const Demand* demand_;
  Demand::Supply first_{};
  std::vector<Demand::Supply> later_;  ///< From fabric 1 on.
};

/// Makes an allocation out of the nodes that it is offered. It gets there whenever their supply meets the demand.
class NodePicker {
 public:
  explicit NodePicker(const Demand& demand) : demand_(demand), missing_(demand.counts_) {}

  /// What the job would take of this room: the largest slice that it lacks, or as many cores as it can.
  std::optional<Room> share_of(ClassId node_class, const Room& free) const;
  Room least(ClassId node_class) const { return demand_.least(node_class); }
  /// `share` is from share_of().
  void add(NodeId node, ClassId node_class, const Room& share);
  /// Both steps. True once the job has all that it needs.
  bool offer(NodeId node, ClassId node_class, const Room& free) {
    if (const Demand::Supply supply = demand_.supply(node_class, free); !is_nothing(supply))
      take(node, node_class, supply);
    return is_complete();
  }
  /// As offer() for each of so many like nodes, for one who needs no allocation. Returns how many the job would take.
  int count_off(int nodes, ClassId node_class, const Room& free);
  bool is_complete() const { return is_nothing(missing_); }
  /// For a job without slices.
  int missing_cores() const { return missing_[0]; }
  const std::vector<NodeShare>& shares() const { return allocation_.nodes; }
  /// Nothing unless it is complete.
  std::optional<Allocation> finish();

 private:
  /// Demand::kSizes if it lacks none of those.
  int size_for(const Demand::Supply& supply) const;
  int size_for(ClassId node_class, const Room& free) const { return size_for(demand_.supply(node_class, free)); }
  void take(NodeId node, ClassId node_class, const Demand::Supply& supply);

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
  const bool is_intricate = cluster.has_resources() || (job.shape != nullptr && job.shape->is_intricate());
  const auto flush = [&] {
    if (share.room.cores == 0) return;
    if (has_memory_limit) {
      share.room.memory =
          nodes > 0 ? (job.cores * job.memory_per_core + nodes - 1) / nodes : share.room.cores * job.memory_per_core;
    }
    if (nodes > 0) share.room.gpus = job.gpus() / nodes + (gpus_left_over-- > 0 ? 1 : 0);
    if (is_intricate) share.room.complete(job.shape, cluster.classes()[cluster.class_of_node(share.node)], nodes);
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
