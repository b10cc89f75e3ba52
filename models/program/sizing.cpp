#include "models/program/sizing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

namespace egret::program {
namespace {

bool memory_fits(const Subprogram& subprogram, const NodeClass& nodes, int cores) {
  return !nodes.memory || memory_per_core(subprogram, cores) <= *nodes.memory / std::min(cores, nodes.cores);
}

struct Widths {
  int least;
  int most;

  bool holds(int cores) const { return least <= cores && cores <= most; }
};

/// The widths that a class can give the subprogram. Memory comes with cores, so a moldable subprogram that needs much
/// of it has a least width.
std::optional<Widths> widths_on(const Subprogram& subprogram, const NodeClass& nodes) {
  const int reach = subprogram.distributed ? nodes.total_cores() : nodes.cores;
  const int most = std::clamp(reach, subprogram.min_cores, subprogram.max_cores);
  if (most > nodes.total_cores() || !memory_fits(subprogram, nodes, most)) return std::nullopt;
  const double for_memory =
      nodes.memory ? std::ceil(subprogram.memory / std::max<Bytes>(*nodes.memory / nodes.cores, 1)) : 1;
  return Widths{static_cast<int>(std::clamp<double>(for_memory, subprogram.min_cores, most)), most};
}

/// The classes that hold the subprogram and for which `test` is true, or all that hold it if there is none.
template <class Test>
ClassSet preferred_classes(const Subprogram& subprogram, const Cluster& cluster, Test test) {
  ClassSet possible = 0;
  ClassSet preferred = 0;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    if (!widths_on(subprogram, cluster.classes()[id])) continue;
    possible |= class_bit(id);
    if (test(cluster.classes()[id])) preferred |= class_bit(id);
  }
  return preferred != 0 ? preferred : possible;
}

std::optional<Sizing> fastest_efficient_shape(const Subprogram& subprogram, const Cluster& cluster, ClassSet classes,
                                              double efficiency) {
  std::optional<Sizing> fastest;
  Seconds least_time = kNever;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    if (!contains(classes, id)) continue;
    const std::vector<int> ladder = width_ladder(subprogram, cluster.classes()[id]);
    const Seconds on_one_core = estimate(subprogram, cluster, {id, 1}).time;
    for (const int cores : ladder) {
      const Seconds time = estimate(subprogram, cluster, {id, cores}).time;
      if (time >= least_time || (cores > ladder.front() && on_one_core < efficiency * cores * time)) continue;
      fastest = Sizing{id, cores};
      least_time = time;
    }
  }
  return fastest;
}

}  // namespace

double spent(const Usage& usage, Goal goal) {
  if (goal == Goal::kTime) return usage.time;
  return goal == Goal::kCost ? usage.cost : usage.joules;
}

std::size_t best_usage(std::span<const Usage> usages, Goal goal) {
  constexpr double kTolerance = 1.03;
  const auto by_goal = [&](const Usage& usage) { return spent(usage, goal); };
  const double acceptable = kTolerance * by_goal(std::ranges::min(usages, {}, by_goal));
  const auto second_aim = [&](const Usage& usage) {
    return std::tuple(by_goal(usage) > acceptable, goal == Goal::kTime ? usage.cost : usage.time, usage.time);
  };
  return std::ranges::min_element(usages, {}, second_aim) - usages.begin();
}

double price_per_core_second(const NodeClass& nodes) { return nodes.price / 3600 / nodes.cores; }
double idle_watts_per_core(const NodeClass& nodes) { return nodes.idle_watts / nodes.cores; }
double active_watts_per_core(const NodeClass& nodes) { return (nodes.busy_watts - nodes.idle_watts) / nodes.cores; }

double acceleration(const Subprogram& subprogram, const NodeClass& nodes) {
  const double accelerated_speed = nodes.accelerators * nodes.accelerator_speed / nodes.cores;
  if (accelerated_speed <= nodes.speed) return 1;
  return 1 / (1 - subprogram.accelerator_share + subprogram.accelerator_share * nodes.speed / accelerated_speed);
}

Seconds exchange_time(const Subprogram& subprogram, const NodeClass& nodes, int cores) {
  return cores > nodes.cores && nodes.bandwidth > 0 ? subprogram.communication / nodes.bandwidth : 0;
}

Usage estimate(const Subprogram& subprogram, const Cluster& cluster, Sizing shape) {
  const NodeClass& nodes = cluster.classes()[shape.node_class];
  const Seconds on_one_core = subprogram.flops(cluster.reference_speed()) / nodes.speed;
  const Seconds serial = (1 - subprogram.parallel_share) * on_one_core;
  const Seconds parallel = subprogram.parallel_share * on_one_core / acceleration(subprogram, nodes);
  const Seconds time = serial + parallel / shape.cores + exchange_time(subprogram, nodes, shape.cores);
  return {
      .time = time,
      .cost = time * shape.cores * price_per_core_second(nodes),
      .joules = time * shape.cores * idle_watts_per_core(nodes) + (serial + parallel) * active_watts_per_core(nodes)};
}

Bytes memory_per_core(const Subprogram& subprogram, int cores) {
  return static_cast<Bytes>(std::ceil(subprogram.memory / cores));
}

std::vector<int> width_ladder(const Subprogram& subprogram, const NodeClass& nodes) {
  const auto widths = widths_on(subprogram, nodes);
  if (!widths) return {};
  std::vector<int> ladder{widths->least};
  while (ladder.back() < widths->most) {
    const int whole_nodes = ladder.back() / nodes.cores;
    const int next = whole_nodes == 0
                         ? std::min(2 * static_cast<int>(std::bit_floor<unsigned>(ladder.back())), nodes.cores)
                         : (whole_nodes + std::max(1, whole_nodes / 8)) * nodes.cores;
    ladder.push_back(std::min(next, widths->most));
  }
  return ladder;
}

std::vector<Sizing> possible_shapes(const Subprogram& subprogram, const Cluster& cluster) {
  std::vector<Sizing> shapes;
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    for (const int cores : width_ladder(subprogram, cluster.classes()[id])) shapes.push_back({id, cores});
  }
  return shapes;
}

Request sensible_request(const Subprogram& subprogram, const Cluster& cluster, std::optional<int> cores,
                         double efficiency) {
  const bool wants_accelerator = subprogram.accelerator_share > 0 && subprogram.parallel_share > 0;
  if (cores) {
    Subprogram rigid = subprogram;
    rigid.min_cores = rigid.max_cores = std::clamp(*cores, subprogram.min_cores, subprogram.max_cores);
    const ClassSet classes = preferred_classes(
        rigid, cluster, [&](const NodeClass& nodes) { return !wants_accelerator || nodes.accelerators > 0; });
    return {rigid.min_cores, classes != 0 ? classes : kAnyClass};
  }

  const ClassSet classes = preferred_classes(
      subprogram, cluster, [&](const NodeClass& nodes) { return wants_accelerator == (nodes.accelerators > 0); });
  const auto shape = fastest_efficient_shape(subprogram, cluster, classes, efficiency);
  if (!shape) return {subprogram.min_cores, kAnyClass};
  const Seconds slowest_accepted = 2 * estimate(subprogram, cluster, *shape).time;
  Request request{shape->cores, 0};
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    if (contains(classes, id) && widths_on(subprogram, cluster.classes()[id])->holds(shape->cores) &&
        estimate(subprogram, cluster, {id, shape->cores}).time <= slowest_accepted) {
      request.classes |= class_bit(id);
    }
  }
  return request;
}

}  // namespace egret::program
