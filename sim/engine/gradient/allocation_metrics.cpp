#include "sim/engine/gradient/allocation_metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace egret {
namespace {

constexpr std::size_t kMostPairsPerJob = 28;  // All pairs of 8 nodes.

/// The mean number of links between two of the nodes. Of many nodes, evenly spaced pairs stand for all.
double mean_hops_between(const Platform& platform, const std::vector<NodeId>& nodes) {
  const std::size_t count = nodes.size();
  const std::size_t pairs = count * (count - 1) / 2;
  const std::size_t samples = std::min(pairs, kMostPairsPerJob);
  double hops = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    // Pair p joins node p mod count to the one that is 1 + p / count further on.
    const std::size_t pair = (2 * sample + 1) * pairs / (2 * samples);
    hops += platform.route(nodes[pair % count], nodes[(pair + 1 + pair / count) % count]).hops;
  }
  return hops / static_cast<double>(samples);
}

double mean_or_zero(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / std::max<double>(1, values.size());
}

double coefficient_of_variation(const std::vector<double>& values) {
  const double mean = mean_or_zero(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return mean > 0 ? std::sqrt(squares / static_cast<double>(values.size())) / mean : 0;
}

void report_search_times(std::vector<double> times, Outcome& outcome) {
  if (times.empty()) times.push_back(0);
  outcome.metrics["gradient.mean_search_time"] = mean_or_zero(times);
  for (const auto& [name, percent] : {std::pair{"median", 50}, {"p99", 99}, {"max", 100}}) {
    const auto nearest_rank = times.begin() + (percent * std::ssize(times) + 99) / 100 - 1;
    std::ranges::nth_element(times, nearest_rank);
    outcome.metrics[fmt::format("gradient.{}_search_time", name)] = *nearest_rank;
  }
}

/// Over the jobs on several nodes.
double mean_hops(const Platform& platform, const Outcome& outcome) {
  std::vector<double> hops;
  std::vector<NodeId> nodes;
  for (const JobRecord& record : outcome.records) {
    if (!record.ran()) continue;
    nodes.clear();
    platform.cluster().for_each_node(outcome.cores(record), [&](NodeId node, int /*cores*/) {
      if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    });
    if (nodes.size() > 1) hops.push_back(mean_hops_between(platform, nodes));
  }
  return mean_or_zero(hops);
}

}  // namespace

void HopMetrics::report(Outcome& outcome) {
  try {
    platform_.prepare_routes();
    outcome.metrics["placement.mean_hops"] = mean_hops(platform_, outcome);
  } catch (const InputError&) {
    outcome.notices.emplace_back("hops are not reported, since some nodes have no route between them");
  }
}

void AllocationMetrics::report(Outcome& outcome) {
  const Cluster& cluster = platform_.cluster();
  std::vector<double> search_times;
  std::vector<double> busy_time(cluster.node_count());
  for (const JobRecord& record : outcome.records) {
    if (!record.ran()) continue;
    search_times.push_back(record.search_time);
    cluster.for_each_node(outcome.cores(record),
                          [&](NodeId node, int cores) { busy_time[node] += record.run_time * cores; });
  }
  for (NodeId node = 0; node < cluster.node_count(); ++node) busy_time[node] /= cluster.node_cores(node).size();
  report_search_times(std::move(search_times), outcome);
  outcome.metrics["gradient.mean_hops"] = outcome.metrics["placement.mean_hops"] = mean_hops(platform_, outcome);
  outcome.metrics["gradient.load_imbalance"] = coefficient_of_variation(busy_time);
  outcome.metrics.try_emplace("gradient.messages_per_job", 0.0);
}

}  // namespace egret
