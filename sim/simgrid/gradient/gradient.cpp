#include "sim/simgrid/gradient/gradient.hpp"
#include "sim/output/metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace egret {
namespace {

/// Under a central policy, every hunter runs on the scheduler's node.
class GradientPlacement final : public Placement {
 public:
  explicit GradientPlacement(Hunters& hunters) : hunters_(hunters) {}

  bool can_be_passed() const override { return false; }
  void acquire(const RunningJob& job) override {
    hunters_.hunt_like(*job.request, {job.grant, job.shares}, 0, job.start);
  }
  void release(const RunningJob& job) override { hunters_.release(job.request->id); }

 private:
  Hunters& hunters_;
};

double mean_or_zero(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / std::max<double>(1, values.size());
}

double coefficient_of_variation(const std::vector<double>& values) {
  const double mean = mean_or_zero(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return mean > 0 ? std::sqrt(squares / static_cast<double>(values.size())) / mean : 0;
}

class AllocationMetrics final : public Extension {
 public:
  explicit AllocationMetrics(World& world) : platform_(world.platform) {}

  void report(Outcome& outcome) override {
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
    outcome.metrics["gradient.mean_search_time"] = mean_or_zero(search_times);
    for (const auto& [name, percent] : {std::pair{"median", 50}, {"p99", 99}, {"max", 100}})
      outcome.metrics[fmt::format("gradient.{}_search_time", name)] = percentile(search_times, percent);
    outcome.metrics["gradient.mean_hops"] = outcome.metrics["placement.mean_hops"] = mean_hops(platform_, outcome);
    outcome.metrics["gradient.load_imbalance"] = coefficient_of_variation(busy_time);
    outcome.metrics.try_emplace("gradient.messages_per_job", 0.0);
  }

 private:
  const Platform& platform_;
};

}  // namespace

void add_allocation_metrics(World& world) { world.emplace<AllocationMetrics>(); }

std::unique_ptr<Placement> make_gradient_placement(World& world, EventLoop& loop) {
  Hunters& hunters = add_hunters(world, loop, gradient::Search::kExtendedGradient);
  add_allocation_metrics(world);
  return std::make_unique<GradientPlacement>(hunters);
}

}  // namespace egret
