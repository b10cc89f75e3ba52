#include <algorithm>
#include <map>

#include "models/replay/runner.hpp"
#include "sim/simgrid/jobs/executions.hpp"

namespace egret {
namespace {

/// SimGrid looks through all transfers in flight whenever one ends, so more inputs travel as one stream per node.
std::vector<InputSource> streams_of(std::span<const InputSource> sources) {
  constexpr std::size_t kMostStreams = 1000;
  if (sources.size() <= kMostStreams) return {sources.begin(), sources.end()};
  std::map<NodeId, double> sums;
  for (const auto& [node, bytes] : sources) sums[node] += bytes;
  std::vector<InputSource> streams;
  streams.reserve(sums.size());
  for (const auto& [node, bytes] : sums) streams.push_back({node, bytes});
  return streams;
}

program::Usage try_shape(const program::Subprogram& subprogram, program::Sizing shape, const SubprogramScripts& scripts,
                         Clock& clock, EventLoop& loop) {
  const NodeClass& nodes = scripts.cluster.classes()[shape.node_class];
  const CoreId first = scripts.cluster.class_cores(shape.node_class).begin;
  const Seconds start = clock.now();
  Runner runner(clock);
  runner.start(0, scripts.make(subprogram, CoreSet{{first, first + shape.cores}}, {}), {}, [] {});
  while (loop.advance(kNever)) continue;
  const Seconds time = clock.now() - start;
  return {time, time * shape.cores * program::price_per_core_second(nodes),
          time * shape.cores * program::idle_watts_per_core(nodes) + runner.stop(0).joules};
}

}  // namespace

Script SubprogramScripts::make(const program::Subprogram& subprogram, std::span<const CoreRange> cores,
                               std::span<const InputSource> sources) const {
  std::map<NodeId, int> held;
  int width = 0;
  cluster.for_each_node(cores, [&](NodeId node, int count) {
    held[node] += count;
    width += count;
  });
  const NodeId first = held.begin()->first;
  const auto class_of = [&](NodeId node) -> const NodeClass& { return cluster.classes()[cluster.class_of_node(node)]; };
  const Seconds scale = cluster.duration(1, cluster.slowest_class(cluster.grant_of(cores)));
  const auto send = [&](Step& step, NodeId from, NodeId to, double bytes) {
    if (uses_network && bytes > 0) step.activities.push_back(activities.transfer(from, to, bytes));
  };
  const auto compute = [&](Step& step, NodeId node, int count, double flops_per_core) {
    step.activities.push_back(activities.computation(node, count, flops_per_core));
    step.activities.back()->watts = count * program::active_watts_per_core(class_of(node));
    step.work = std::max(step.work, flops_per_core / class_of(node).speed / scale);
  };

  Step inputs{.fetches_inputs = true};
  for (const auto& [node, bytes] : streams_of(sources)) {
    if (!held.contains(node)) send(inputs, node, first, bytes);
  }
  const double flops = subprogram.flops(cluster.reference_speed());
  Step serial;
  if (subprogram.parallel_share < 1) compute(serial, first, 1, flops * (1 - subprogram.parallel_share));
  Step parallel;
  Step exchange{program::exchange_time(subprogram, class_of(first), width) / scale};
  for (auto own = held.begin(); own != held.end(); ++own) {
    const auto [node, count] = *own;
    if (subprogram.parallel_share > 0)
      compute(parallel, node, count,
              flops * subprogram.parallel_share / width / acceleration(subprogram, class_of(node)));
    // A narrower job would be kept on one node by a real resource manager, so it is not charged for being split.
    if (width > class_of(first).cores)
      send(exchange, node, std::next(own) == held.end() ? first : std::next(own)->first, subprogram.communication);
  }
  std::vector<Step> steps{std::move(inputs), std::move(serial), std::move(parallel), std::move(exchange)};
  std::erase_if(steps, [](const Step& step) { return step.activities.empty(); });
  Script script = Script::of(std::move(steps));
  script.is_killed_at_limit = subprogram.limit.has_value();
  script.counts_joules = true;
  return script;
}

std::vector<std::vector<SizingRuns>> try_all_shapes(std::span<const program::Program> programs, Hosts& hosts) {
  hosts.build_with_routes();
  const Cluster& cluster = hosts.platform().cluster();
  std::vector<std::vector<SizingRuns>> results(programs.size());
  Clock clock(0);
  EventLoop loop(hosts, clock);
  Activities activities(loop);
  const SubprogramScripts scripts{activities, cluster, true};
  loop.run_actor([&] {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      for (const program::Subprogram& subprogram : programs[i].subprograms) {
        SizingRuns& trials = results[i].emplace_back(SizingRuns{possible_shapes(subprogram, cluster), {}});
        for (const program::Sizing shape : trials.shapes)
          trials.usages.push_back(try_shape(subprogram, shape, scripts, clock, loop));
      }
    }
  });
  return results;
}

}  // namespace egret
