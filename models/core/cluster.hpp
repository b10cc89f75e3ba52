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

#include "models/core/job.hpp"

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

/// Identical nodes.
struct NodeClass {
  std::string name;
  int count = 1;
  int cores = 1;                  ///< Per node.
  double speed = 1e9;             ///< Flop/s per core.
  std::optional<Bytes> memory{};  ///< Per node. Nothing: no limit.
  int accelerators = 0;           ///< Per node.
  double accelerator_speed = 0;   ///< Flop/s per accelerator.
  double idle_watts = 0;          ///< Per node.
  double busy_watts = 0;          ///< Per node, with every core busy.
  double price = 0;               ///< Per node and hour. A job pays for its share of the cores.
  double bandwidth = 0;           ///< Bytes/s of a node's link. 0: unknown.

  int total_cores() const { return count * cores; }
  /// The cores that an idle node can give a job with this much memory for each.
  int usable_cores(Bytes memory_per_core) const {
    if (memory_per_core == 0 || !memory) return cores;
    return static_cast<int>(std::min<Bytes>(cores, *memory / memory_per_core));
  }
};

/// The fixed shape of a cluster.
class Cluster {
 public:
  static constexpr int kMaxClasses = 64;

  explicit Cluster(std::vector<NodeClass> classes);

  const std::vector<NodeClass>& classes() const { return classes_; }
  int class_count() const { return static_cast<int>(classes_.size()); }
  int node_count() const { return first_node_.back(); }
  int core_count() const { return first_core_.back(); }
  /// Fastest first, ties in the platform's order.
  const std::vector<ClassId>& by_speed() const { return by_speed_; }

  /// Sets the speed at which logged times hold, in flop/s. It starts as the slowest class's.
  void set_reference_speed(double speed);
  double reference_speed() const { return reference_speed_; }
  /// How long a job that takes `logged` at the reference speed takes on this class.
  Seconds duration(Seconds logged, ClassId node_class) const { return logged / relative_speed_[node_class]; }
  ClassId slowest_class(const Grant& grant) const;

  NodeId first_node(ClassId node_class) const { return first_node_[node_class]; }
  CoreRange class_cores(ClassId node_class) const { return {first_core_[node_class], first_core_[node_class + 1]}; }
  CoreRange node_cores(NodeId node) const;
  ClassId class_of_node(NodeId node) const;
  ClassId class_of_core(CoreId core) const;
  NodeId node_of_core(CoreId core) const;
  Grant grant_of(std::span<const CoreRange> cores) const;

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

  /// The cores that this class could give the job when idle.
  int capacity(const JobRequest& job, ClassId node_class) const;
  /// The classes that could hold the whole job when idle. Empty: the job spans classes, or never fits.
  ClassSet homes(const JobRequest& job) const;
  bool can_ever_run(const JobRequest& job) const;

 private:
  std::vector<NodeClass> classes_;
  std::vector<NodeId> first_node_{0};
  std::vector<CoreId> first_core_{0};
  std::vector<ClassId> by_speed_;
  std::vector<double> relative_speed_;
  double reference_speed_ = 0;
};

inline bool contains(ClassSet classes, ClassId node_class) { return (classes >> node_class & 1U) != 0; }

}  // namespace egret
