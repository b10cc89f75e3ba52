#include "sim/simgrid/jobs/size_search.hpp"

#include "models/replay/runner.hpp"
#include "sim/simgrid/jobs/executions.hpp"

namespace egret {
namespace {

program::Usage try_shape(const program::Subprogram& subprogram, program::Shape shape, const SubprogramScripts& scripts,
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

std::vector<std::vector<ShapeTrials>> try_all_shapes(std::span<const program::Program> programs, Hosts& hosts) {
  hosts.build_with_routes();
  const Cluster& cluster = hosts.platform().cluster();
  std::vector<std::vector<ShapeTrials>> results(programs.size());
  Clock clock(0);
  EventLoop loop(hosts, clock);
  Activities activities(loop);
  const SubprogramScripts scripts{activities, cluster, true};
  loop.run_actor([&] {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      for (const program::Subprogram& subprogram : programs[i].subprograms) {
        ShapeTrials& trials = results[i].emplace_back(ShapeTrials{possible_shapes(subprogram, cluster), {}});
        for (const program::Shape shape : trials.shapes)
          trials.usages.push_back(try_shape(subprogram, shape, scripts, clock, loop));
      }
    }
  });
  return results;
}

}  // namespace egret
