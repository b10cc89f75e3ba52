#include "sim/engine/programs/shape_trials.hpp"

#include "sim/engine/programs/runner.hpp"

namespace egret {
namespace {

program::Usage try_shape(const program::Subprogram& subprogram, program::Shape shape, const Cluster& cluster,
                         EventLoop& loop) {
  const NodeClass& nodes = cluster.classes()[shape.node_class];
  const CoreId first = cluster.class_cores(shape.node_class).begin;
  const Seconds start = loop.now();
  program::Usage usage;
  SubprogramRunner runner(loop, cluster, /*uses_network=*/true);
  runner.start(0, subprogram, CoreSet{{first, first + shape.cores}}, {}, [&](const SubprogramRunner::Account& account) {
    usage.time = loop.now() - start;
    usage.cost = usage.time * shape.cores * program::price_per_core_second(nodes);
    usage.joules = usage.time * shape.cores * program::idle_watts_per_core(nodes) + account.active_joules;
  });
  while (loop.advance(kNever)) {
  }
  return usage;
}

}  // namespace

std::vector<std::vector<ShapeTrials>> try_all_shapes(std::span<const program::Program> programs, Platform& platform) {
  platform.build_network();
  const Cluster& cluster = platform.cluster();
  std::vector<std::vector<ShapeTrials>> results(programs.size());
  EventLoop loop(platform, 0);
  loop.run_actor([&] {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      for (const program::Subprogram& subprogram : programs[i].subprograms) {
        ShapeTrials& trials = results[i].emplace_back(ShapeTrials{possible_shapes(subprogram, cluster), {}});
        for (const program::Shape shape : trials.shapes)
          trials.usages.push_back(try_shape(subprogram, shape, cluster, loop));
      }
    }
  });
  return results;
}

}  // namespace egret
