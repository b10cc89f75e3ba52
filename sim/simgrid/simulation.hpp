#pragma once

#include "models/policies/policy_context.hpp"
#include "sim/simgrid/event_loop.hpp"
#include "sim/world/world.hpp"

namespace egret {

/// A world under a policy, whose clock a SimGrid actor moves, so that messages and computations take part in it. A
/// process can make one.
class Simulation final : private PolicyHost {
 public:
  /// The inputs are from load_inputs(spec, load_platform).
  Simulation(const RunSpec& spec, Inputs& inputs, const PolicyEntry& policy);

  World& world() { return world_; }
  /// Runs until every job is done. A job left over when nothing more can happen is a SimulationError.
  Outcome run(const ProgressListener& progress = {});

 private:
  void add_executions();
  Hunters& start_hunters(gradient::Search search) override;
  void measure_allocations() override;
  std::unique_ptr<Policy> connect_external_policy() override;
  std::unique_ptr<Policy> connect_agent(PolicyContext& context) override;

  std::shared_ptr<Hosts> hosts_;
  World world_;
  EventLoop loop_;
};

}  // namespace egret
