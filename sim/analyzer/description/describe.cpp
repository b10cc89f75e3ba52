#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/program/characteristics.hpp"
#include "sim/analyzer/description/description.hpp"

namespace egret::analyzer {
namespace {

/// The iterations that are assumed for a loop whose bounds are unknown.
constexpr double kFewTrips = 10;
constexpr double kTypicalTrips = 1000;
constexpr double kManyTrips = 100'000;

/// The operations of a loop, or of one of its iterations.
struct Cost {
  double work = 0;
  double serial = 0;  ///< Those that no independent loop is around.
  double span = 0;    ///< The longest chain, given any number of cores.
  double offloaded = 0;
};

/// By visit: the cost of running the loop once, with all its iterations.
std::vector<Cost> loop_costs(const Module& module, const Entry& entry, const Estimator& estimator) {
  const std::vector<Visit>& visits = entry.trace.visits;
  std::vector<Cost> costs(visits.size());
  for (std::size_t i = visits.size(); i-- > 0;) {
    const Cost inner = costs[i];
    const double trips = estimator.trips(i);
    const double own = std::max(visits[i].operations, inner.work > 0 ? 0.0 : 1.0);
    Cost& cost = costs[i] = {trips * (own + inner.work), trips * (own + inner.serial), trips * (own + inner.span),
                             trips * inner.offloaded};
    if (entry.verdicts[i].is_independent()) {
      cost.serial = 0;
      cost.span = std::min(cost.span, own + inner.span);
    }
    if (module.loops[visits[i].loop].is_offloaded) cost.offloaded = cost.work - cost.serial;
    if (!visits[i].parent) continue;
    Cost& outer = costs[*visits[i].parent];
    outer = {outer.work + cost.work, outer.serial + cost.serial, outer.span + cost.span,
             outer.offloaded + cost.offloaded};
  }
  return costs;
}

double share_of(double part, double whole) {
  return whole > 0 && std::isfinite(whole) ? std::clamp(part / whole, 0.0, 1.0) : 0;
}
double as_work(double flop) { return std::round(std::min(flop, program::kMaxWork)); }
double as_bytes(double bytes) { return std::round(std::clamp(bytes, 0.0, program::kMaxBytes)); }

/// What a loop sends to other processes, together with the code between it and the next.
double message_bytes(const Trace& trace, Estimator& estimator, std::size_t loop) {
  const auto next = std::find_if(trace.visits.begin() + static_cast<std::ptrdiff_t>(loop) + 1, trace.visits.end(),
                                 [](const Visit& visit) { return !visit.parent; });
  const Time from = loop == 0 ? 0 : trace.visits[loop].start;
  const Time to = next != trace.visits.end() ? next->start : Objects::kNever;
  double bytes = 0;
  for (const Effect& effect : trace.effects) {
    if (!effect.message_bytes || effect.time < from || effect.time >= to) continue;
    bytes += estimator.value(*effect.message_bytes).value_or(kTypicalTrips) * estimator.executions(effect.visit);
  }
  return bytes;
}

class Describer {
 public:
  Describer(const Module& module, const Analysis& analysis) : module_(module), analysis_(analysis) {}

  Description run(std::string name) {
    program::Program& program = description_.program;
    program = {std::move(name), {}, {module_.technologies.begin(), module_.technologies.end()}};
    for (const Entry& entry : analysis_.entries) add_entry(entry);
    if (program.subprograms.empty()) add({.name = program.name, .work = 1}, {"", 0, 1, program::kMaxWork});
    program.characteristics = program::characterize(program, indicators());
    return std::move(description_);
  }

 private:
  void add(program::Subprogram subprogram, Provenance provenance) {
    if (const int uses = ++names_[subprogram.name]; uses > 1) subprogram.name += fmt::format("#{}", uses);
    description_.program.subprograms.push_back(std::move(subprogram));
    description_.provenance.push_back(std::move(provenance));
  }

  void add_entry(const Entry& entry) {
    const Trace& trace = entry.trace;
    const Function& root = module_.functions[trace.root];
    if (trace.visits.empty() && trace.is_whole_run) {
      const double work = std::max(trace.operations, 1.0);
      return add(
          {.name = root.name, .work = work, .max_cores = 1},
          {root.file, root.line, work, trace.not_followed.empty() && trace.effects.empty() ? work : program::kMaxWork});
    }
    Estimator estimator(trace, kTypicalTrips);
    const std::array costs{loop_costs(module_, entry, Estimator(trace, kFewTrips)),
                           loop_costs(module_, entry, estimator),
                           loop_costs(module_, entry, Estimator(trace, kManyTrips))};
    const std::vector<LoopData> flow = find_data_flow(trace, estimator);
    const std::size_t first = description_.provenance.size();
    for (std::size_t i = 0; i < trace.visits.size(); ++i) {
      if (trace.visits[i].parent) continue;
      const SourceLoop& loop = module_.loops[trace.visits[i].loop];
      const LoopData& data = flow[description_.provenance.size() - first];
      program::Subprogram part = subprogram(costs[1][i]);
      part.name = fmt::format("{}:{}", loop.function, loop.line);
      part.memory = as_bytes(data.memory);
      part.communication = as_bytes(message_bytes(trace, estimator, i));
      for (const auto& [from, bytes] : data.inputs) part.inputs.push_back({first + from, as_bytes(bytes)});
      add(std::move(part), {loop.file, loop.line, as_work(costs[0][i].work), as_work(costs[2][i].work)});
      for (std::size_t scenario = 0; scenario < costs.size(); ++scenario) {
        totals_[scenario].work += costs[scenario][i].work;
        totals_[scenario].serial += costs[scenario][i].serial;
      }
    }
    count_written_code(entry);
  }

  program::Subprogram subprogram(const Cost& cost) const {
    const double parallel = cost.work - cost.serial;
    const double width = cost.span > cost.serial ? parallel / (cost.span - cost.serial) : 1;
    return {.name = "",
            .work = std::max(as_work(cost.work), 1.0),
            .parallel_share = share_of(parallel, cost.work),
            .accelerator_share = share_of(cost.offloaded, parallel),
            .distributed = module_.technologies.contains("mpi"),
            .max_cores = std::isfinite(width)
                             ? static_cast<int>(std::clamp<double>(std::round(width), 1, program::kMaxCores))
                             : 1};
  }

  void count_written_code(const Entry& entry) {
    written_.work += entry.trace.operations;
    written_.serial += entry.trace.operations;
    std::vector<bool> is_parallel;
    for (const Visit& visit : entry.trace.visits) {
      is_parallel.push_back(entry.verdicts[is_parallel.size()].is_independent() ||
                            (visit.parent && is_parallel[*visit.parent]));
      written_.work += visit.operations + 1;
      written_.serial += is_parallel.back() ? 0 : visit.operations + 1;
    }
  }

  program::SourceIndicators indicators() const {
    std::map<Finding, double> counts;
    double loops = 0;
    for (LoopId id = 0; id < module_.loops.size(); ++id) {
      if (!module_.loops[id].is_listed) continue;
      ++counts[analysis_.loops[id].finding];
      ++loops;
    }
    const auto exactly = [](double part, double whole) {
      return whole > 0 ? fuzzy::crisp(part / whole) : fuzzy::kUnknown;
    };
    fuzzy::Interval parallel{1, 0};
    for (const Cost& total : totals_) {
      const double share = share_of(total.work - total.serial, total.work);
      parallel = {std::min(parallel.low, share), std::max(parallel.high, share)};
    }
    // A loop that was given up on for another reason may or may not carry data.
    fuzzy::Interval dependent = exactly(counts[Finding::kDataDependence], loops);
    dependent.high = exactly(loops - counts[Finding::kIndependent], loops).high;
    return {exactly(counts[Finding::kIndependent], loops), exactly(written_.serial, written_.work), dependent,
            parallel};
  }

  const Module& module_;
  const Analysis& analysis_;
  Description description_;
  std::map<std::string, int> names_;
  std::array<Cost, 3> totals_{};  ///< With few, typical and many trips assumed.
  Cost written_;                  ///< With each loop's body counted once.
};

}  // namespace

Description describe(const Module& module, const Analysis& analysis, std::string name) {
  return Describer(module, analysis).run(std::move(name));
}

}  // namespace egret::analyzer
