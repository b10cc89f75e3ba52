#pragma once

// GCC 12 sees an overflow that cannot happen in small_vector's move constructor.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <boost/container/small_vector.hpp>
#pragma GCC diagnostic pop

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/core/containers.hpp"
#include "models/core/job.hpp"
#include "models/core/time_grid.hpp"

namespace egret {

using ClassId = int;
using NodeId = int;  ///< Nodes and cores are numbered from 0, class after class.
using CoreId = int;

/// The cores [begin, end), all of one class.
struct CoreRange {
  CoreId begin;
  CoreId end;

  int size() const { return end - begin; }
  bool operator==(const CoreRange&) const = default;
};

/// Ascending ranges that do not overlap.
using CoreSet = std::vector<CoreRange>;

struct ClassShare {
  ClassId node_class;
  int cores;

  bool operator==(const ClassShare&) const = default;
};

/// How many cores a job takes from each class, by ascending class: one share, unless the job is wider than every class.
using Grant = boost::container::small_vector<ClassShare, 2>;

inline int count_cores(std::span<const CoreRange> cores) {
  int count = 0;
  for (const CoreRange& range : cores) count += range.size();
  return count;
}

inline bool overlaps(std::span<const CoreRange> cores, CoreRange other) {
  return std::ranges::any_of(cores, [&](CoreRange own) { return own.begin < other.end && other.begin < own.end; });
}

/// A speed at which a node can run, and its power then.
struct PowerState {
  double speed;  ///< Flop/s per core.
  double idle_watts;
  double busy_watts;

  bool operator==(const PowerState&) const = default;
};

/// Something that a node has only so much of, beside cores, memory and GPUs.
struct NodeResource {
  /// Where jobs share cores: each core has a number of parts, and a job takes the fewer the more it shares.
  static constexpr std::string_view kCoreParts = "cpu";
  static constexpr std::size_t kMostInNode = 8;

  std::string name;  ///< That of a Counted or of a JobShape::core_limit, or kCoreParts.
  std::int64_t count;
  bool is_consumed = true;  ///< If false, a job only needs a node that has enough.

  bool goes_with_cores() const { return name.starts_with(kCoreParts); }
  auto operator<=>(const NodeResource&) const = default;
};

/// Identical nodes.
struct NodeClass {
  std::string name;
  int count = 1;
  int cores = 1;                   ///< Per node.
  double speed = 1e9;              ///< Flop/s per core.
  std::optional<Bytes> memory{};   ///< Per node. Nothing: no limit.
  int accelerators = 0;            ///< Per node.
  double accelerator_speed = 0;    ///< Flop/s per accelerator.
  double idle_watts = 0;           ///< Per node.
  double busy_watts = 0;           ///< Per node, with every core busy.
  double price = 0;                ///< Per node and hour. A job pays for its share of the cores.
  double bandwidth = 0;            ///< Bytes/s of a node's link. 0: unknown.
  std::string accelerator_type{};  ///< Empty: they serve a request for any type.
  std::vector<std::string> features{};
  int weight = 1;                         ///< Classes of lower weight are filled first.
  std::vector<std::string> node_names{};  ///< Empty: NAME-0, NAME-1 and so on.
  std::optional<double>
      least_working_watts{};            ///< With any computation at all: SimGrid's epsilon. Nothing: idle_watts.
  double accelerator_watts = 0;         ///< What each adds while a job holds it.
  std::optional<double> sleep_watts{};  ///< Nothing: idle_watts.
  Seconds wake_time = 0;
  std::vector<PowerState> slower_states{};  ///< Each is slower than the one before, and draws no more.
  Seconds sleep_after = kNever;             ///< The site's own setting.
  std::set<std::string> sleepless{};        ///< Of node_names: those that the site never lets sleep.
  std::vector<NodeResource> resources{};
  int jobs_per_core = 1;     ///< `cores` counts each of its real cores so many times.
  int cores_per_socket = 1;  ///< Set only where jobs get whole sockets.
  int fabric = 0;            ///< No network joins nodes of different fabrics, so a job stays in one.

  double sleep_saving() const { return idle_watts - sleep_watts.value_or(idle_watts); }
  int total_cores() const { return count * cores; }
  int real_cores() const { return jobs_per_core > 1 ? cores / jobs_per_core : cores; }
  bool has(std::string_view resource) const { return std::ranges::count(resources, resource, &NodeResource::name) > 0; }
  /// The cores that an idle node can give a job with this much memory for each.
  int usable_cores(Bytes memory_per_core) const {
    if (memory_per_core == 0 || !memory) return real_cores();
    return static_cast<int>(std::min<Bytes>(real_cores(), *memory / memory_per_core));
  }
};

/// The fixed shape of a cluster.
class Cluster {
 public:
  static constexpr int kMaxClasses = 10'000;

  explicit Cluster(std::vector<NodeClass> classes, bool spreads_jobs = false);

  const std::vector<NodeClass>& classes() const { return classes_; }
  int class_count() const { return static_cast<int>(by_speed_.size()); }
  int node_count() const { return first_node_.back(); }
  int core_count() const { return first_core_.back(); }
  /// Whether a job may mix any classes that suit it, as under Slurm. Otherwise one that fits in a class stays in one.
  bool spreads_jobs() const { return spreads_jobs_; }
  bool has_resources() const { return has_resources_; }
  bool has_prices() const { return has_prices_; }
  int fabric_count() const { return fabric_count_; }
  /// Fastest first, ties in the platform's order.
  const std::vector<ClassId>& by_speed() const { return by_speed_; }
  /// The order in which the baselines fill classes: lowest weight first, then by_speed().
  const std::vector<ClassId>& by_preference() const { return by_preference_; }

  /// Sets the speed at which logged times hold, in flop/s. It starts as the slowest class's.
  void set_reference_speed(double speed);
  /// From now on logged times hold on every class, as Batsim's delays and walltimes do.
  void stop_scaling_times();
  bool scales_times() const { return scales_times_; }
  /// From now on jobs take the lowest free nodes, whatever their class.
  void fill_in_order();
  bool fills_in_order() const { return fills_in_order_; }
  double reference_speed() const { return reference_speed_; }
  /// How long a job that takes `logged` at the reference speed takes on this class.
  Seconds duration(Seconds logged, ClassId node_class) const {
    return is_at_reference_speed_ ? logged : logged / relative_speed_[node_class];
  }
  /// When such a job ends if it starts at `start`.
  Seconds end_time(Seconds start, Seconds logged, ClassId node_class) const {
    return grid_.after(start, duration(logged, node_class));
  }
  /// Holds every sum of logged times, on whatever classes.
  const TimeGrid& grid() const { return grid_; }
  ClassId slowest_class(const Grant& grant) const;
  ClassId slowest_of(std::span<const ClassId> classes) const;

  NodeId first_node(ClassId node_class) const { return first_node_[node_class]; }
  CoreRange class_cores(ClassId node_class) const { return {first_core_[node_class], first_core_[node_class + 1]}; }
  CoreRange class_around(CoreId core) const { return class_cores(class_of_core(core)); }
  CoreRange node_cores(NodeId node) const;
  ClassId class_of_node(NodeId node) const { return class_holding(first_node_, node); }
  ClassId class_of_core(CoreId core) const { return class_holding(first_core_, core); }
  NodeId node_of_core(CoreId core) const;
  std::string node_name(NodeId node) const;
  std::vector<std::string> node_names() const;
  /// How many nodes these cores lie on.
  int nodes_of(std::span<const CoreRange> cores) const;
  Grant grant_of(std::span<const CoreRange> cores) const;
  /// Each class's hourly node price, times the job's share of a node and its run time.
  double cost_of(std::span<const CoreRange> cores, Seconds run_time) const;

  /// Calls visit(node, number of cores) for each part of `cores` that lies in one node. A node may come up twice.
  template <class Visitor>
  void for_each_node(std::span<const CoreRange> cores, Visitor visit) const {
    for (const CoreRange& range : cores) {
      NodeId node = node_of_core(range.begin);
      const int per_node = classes_[class_of_core(range.begin)].cores;
      for (CoreId begin = range.begin, end = node_cores(node).end; begin < range.end; begin = end, end += per_node) {
        visit(node++, (end < range.end ? end : range.end) - begin);
      }
    }
  }

  /// Whether the job may use the class, and the class has its features, its type of GPU and its other resources.
  bool suits(const JobRequest& job, ClassId node_class) const;
  /// The cores that this class could give the job when idle.
  int capacity(const JobRequest& job, ClassId node_class) const {
    const NodeClass& nodes = classes_[node_class];
    return suits(job, node_class) ? nodes.count * nodes.usable_cores(job.memory_per_core) : 0;
  }
  /// The classes that could hold the whole job when idle. Empty: the job spans classes, or never fits.
  ClassSet homes(const JobRequest& job) const;
  bool can_ever_run(const JobRequest& job) const;

 private:
  static ClassId class_holding(const std::vector<int>& firsts, int number) {
    if (number < firsts[1]) return 0;
    return static_cast<ClassId>(std::ranges::upper_bound(firsts, number) - firsts.begin() - 1);
  }
  bool suits(const JobShape& shape, ClassId node_class) const;

  std::vector<NodeClass> classes_;
  std::vector<NodeId> first_node_{0};
  std::vector<CoreId> first_core_{0};
  std::vector<ClassId> by_speed_;
  std::vector<ClassId> by_preference_;
  std::vector<double> relative_speed_;
  TimeGrid grid_;
  double reference_speed_ = 0;
  bool is_at_reference_speed_ = true;  ///< Every class is.
  bool scales_times_ = true;
  bool fills_in_order_ = false;
  bool spreads_jobs_;
  bool has_resources_ = false;
  bool has_prices_ = false;
  int fabric_count_ = 1;
};

inline ClassSet class_bit(ClassId node_class) { return ClassSet{1} << std::min(node_class, 63); }
inline bool contains(ClassSet classes, ClassId node_class) { return (classes & class_bit(node_class)) != 0; }

inline bool Cluster::suits(const JobRequest& job, ClassId node_class) const {
  return contains(job.allowed_classes, node_class) && (job.shape == nullptr || suits(*job.shape, node_class));
}

/// Adds cores that the set lacks, and joins them to their neighbours within `whole`, the cores of their class.
inline void add_range(CoreSet& cores, CoreRange more, CoreRange whole) {
  const auto next = first_not(cores, [&](const CoreRange& range) { return range.end <= more.begin; });
  const bool joins_next = next != cores.end() && next->begin == more.end && more.end < whole.end;
  if (next != cores.begin() && next[-1].end == more.begin && more.begin > whole.begin) {
    next[-1].end = joins_next ? next->end : more.end;
    if (joins_next) cores.erase(next);
  } else if (joins_next) {
    next->begin = more.begin;
  } else {
    cores.insert(next, more);
  }
}

/// The same for two sets. It fills `all`, which spares an allocation.
void unite(std::span<const CoreRange> some, std::span<const CoreRange> others, const Cluster& cluster, CoreSet& all);

/// Several times quicker than an assignment, for a grant that is used again and again.
inline void set_grant(Grant& grant, ClassShare only) {
  if (grant.size() != 1) grant = Grant(1);
  grant[0] = only;
}

/// Adds cores of a class to a grant, which stays ascending.
inline void add_to_grant(Grant& grant, ClassId node_class, int cores) {
  if (grant.empty() || grant.back().node_class < node_class) return grant.push_back({node_class, cores});
  const auto share = std::ranges::lower_bound(grant, node_class, {}, &ClassShare::node_class);
  if (share->node_class == node_class) {
    share->cores += cores;
  } else {
    grant.insert(share, {node_class, cores});
  }
}

}  // namespace egret
