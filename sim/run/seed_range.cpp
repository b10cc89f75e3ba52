#include "sim/run/seed_range.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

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
  for (const std::string name :
       {"mean_wait", "mean_bounded_slowdown", "max_wait", "utilization", "makespan", "fairness.users",
        "programs.mean_turnaround", "recorded.wait_ratio", "recorded.correlation"}) {
    const Json::json_pointer place('/' + boost::replace_all_copy(name, ".", "/"));
    if (summary.contains(place)) values_[name].push_back(summary.at(place).get<double>());
  }
}

void SeedRange::add_to(Outcome& outcome) {
  if (seeds_ == 1) return;
  include(summarize(inputs_.workload, inputs_.platform->cluster(), outcome));
  outcome.metrics["seeds.count"] = seeds_;
  for (auto& [name, values] : values_) {
    std::ranges::sort(values);
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    outcome.metrics["seeds." + name + ".low"] = values.front();
    outcome.metrics["seeds." + name + ".mean"] = std::clamp(mean, values.front(), values.back());  // Sums round.
    outcome.metrics["seeds." + name + ".high"] = values.back();
  }
}

}  // namespace egret
