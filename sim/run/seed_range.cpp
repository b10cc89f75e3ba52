#include "sim/run/seed_range.hpp"

#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "sim/output/metrics.hpp"
#include "sim/run/process_pool.hpp"
#include "sim/simgrid/simulation.hpp"

namespace egret {

SeedRange::SeedRange(const RunSpec& spec, Inputs& inputs)
    : inputs_(inputs), seeds_(spec.settings.find(kRangeSeeds).value_or(1)) {
  if (seeds_ == 1) return;
  ProcessPool pool;
  pool.work = [&](std::size_t task) {
    RunSpec other = spec;
    other.seed += task + 1;
    const Outcome outcome = Simulation(other, inputs, known_policy(spec.policy)).run();
    return to_text(summarize(inputs.workload, inputs.platform->cluster(), outcome));
  };
  pool.on_end = [&](std::size_t task, const TaskEnd& end) {
    if (end.kind == TaskEnd::Kind::kBadInput) throw InputError("{}", end.text);
    if (end.kind != TaskEnd::Kind::kDone) throw SimulationError("with seed {}: {}", spec.seed + task + 1, end.text);
    include(Json::parse(end.text));
  };
  pool.run(seeds_ - 1);
}

void SeedRange::include(const Json& summary) {
  for (const char* name : {"mean_wait", "mean_bounded_slowdown", "max_wait"}) {
    const auto value = summary.at(name).get<double>();
    auto& [low, high] = ranges_.try_emplace(name, value, value).first->second;
    low = std::min(low, value);
    high = std::max(high, value);
  }
}

void SeedRange::add_to(Outcome& outcome) {
  if (seeds_ == 1) return;
  include(summarize(inputs_.workload, inputs_.platform->cluster(), outcome));
  outcome.metrics["seeds.count"] = seeds_;
  for (const auto& [name, range] : ranges_) {
    outcome.metrics["seeds." + name + ".low"] = range.first;
    outcome.metrics["seeds." + name + ".high"] = range.second;
  }
}

}  // namespace egret
