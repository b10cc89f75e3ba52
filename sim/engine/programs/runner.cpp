#include "sim/engine/programs/runner.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "models/program/shape.hpp"

namespace egret {
namespace {

/// SimGrid looks through all transfers in flight whenever one ends, so more inputs travel as one stream per node.
constexpr std::size_t kMostStreams = 1000;

std::map<NodeId, double> bytes_by_node(std::span<const SubprogramRunner::Source> sources) {
  std::map<NodeId, double> sums;
  for (const auto& [node, bytes] : sources) sums[node] += bytes;
  return sums;
}

}  // namespace

void SubprogramRunner::start(JobId job, program::Subprogram subprogram, std::span<const CoreRange> cores,
                             std::span<const Source> sources, Done done) {
  Run& run = runs_[job] = {
      .job = job, .subprogram = std::move(subprogram), .done = std::move(done), .phase_start = loop_.now()};
  cluster_.for_each_node(cores, [&](NodeId node, int count) {
    if (run.holdings.empty() || run.holdings.back().node != node) run.holdings.push_back({node, 0});
    run.holdings.back().cores += count;
    run.cores += count;
  });
  const auto fetch = [&](const auto& streams) {
    for (const auto& [node, bytes] : streams) {
      if (!std::ranges::binary_search(run.holdings, node, {}, &Holding::node))
        send(run, node, run.holdings[0].node, bytes);
    }
  };
  sources.size() <= kMostStreams ? fetch(sources) : fetch(bytes_by_node(sources));
  // An empty computation, so that a subprogram with nothing to wait for also goes on from a callback.
  if (run.flights.empty()) compute(run, run.holdings[0], 0);
}

SubprogramRunner::Account SubprogramRunner::abort(JobId job) {
  Run run = std::move(runs_.extract(job).mapped());
  const Seconds elapsed = loop_.now() - run.phase_start;
  for (const Flight& flight : run.flights) {
    loop_.cancel(flight.activity);
    run.account.active_joules += flight.active_watts * elapsed;
  }
  if (run.phase == Phase::kInputs) run.account.input_time = elapsed;
  return run.account;
}

/// For the flight that is added next.
EventLoop::Callback SubprogramRunner::on_landing(Run& run) {
  return [this, &run, flight = run.flights.size()] {
    run.account.active_joules += std::exchange(run.flights[flight].active_watts, 0) * (loop_.now() - run.phase_start);
    if (++run.landed == run.flights.size()) next_phase(run);
  };
}

void SubprogramRunner::send(Run& run, NodeId from, NodeId to, double bytes) {
  if (uses_network_ && bytes > 0) run.flights.push_back({loop_.transfer(from, to, bytes, on_landing(run)), 0});
}

void SubprogramRunner::compute(Run& run, Holding holding, double flops_per_core) {
  const double watts = holding.cores * program::active_watts_per_core(class_of(holding.node));
  run.flights.push_back({loop_.compute(holding.node, holding.cores, flops_per_core, on_landing(run)), watts});
}

void SubprogramRunner::next_phase(Run& run) {
  if (run.phase == Phase::kInputs) run.account.input_time = loop_.now() - run.phase_start;
  run.phase_start = loop_.now();
  run.flights.clear();
  run.landed = 0;
  while (run.flights.empty() && run.phase != Phase::kExchange) {
    run.phase = static_cast<Phase>(static_cast<int>(run.phase) + 1);
    launch(run);
  }
  if (!run.flights.empty()) return;
  const auto ended = runs_.extract(run.job);
  ended.mapped().done(ended.mapped().account);
}

void SubprogramRunner::launch(Run& run) {
  const program::Subprogram& subprogram = run.subprogram;
  const double flops = subprogram.flops(cluster_.reference_speed());
  const std::vector<Holding>& holdings = run.holdings;
  if (run.phase == Phase::kSerial && subprogram.parallel_share < 1) {
    compute(run, {holdings[0].node, 1}, flops * (1 - subprogram.parallel_share));
  } else if (run.phase == Phase::kParallel && subprogram.parallel_share > 0) {
    for (const Holding& holding : holdings) {
      compute(run, holding,
              flops * subprogram.parallel_share / run.cores / acceleration(subprogram, class_of(holding.node)));
    }
  } else if (run.phase == Phase::kExchange && run.cores > class_of(holdings[0].node).cores) {
    // A narrower job would be kept on one node by a real resource manager, so it is not charged for being split.
    for (std::size_t i = 0; i < holdings.size(); ++i) {
      send(run, holdings[i].node, holdings[(i + 1) % holdings.size()].node, subprogram.communication);
    }
  }
}

}  // namespace egret
