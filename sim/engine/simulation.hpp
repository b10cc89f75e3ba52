#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "models/policies/policy_context.hpp"
#include "sim/engine/scheduler.hpp"

namespace egret {

/// A policy that needs more than a Dispatcher: the network, a child process, the programs.
struct EnginePolicy {
  std::string name;
  std::string help;
  std::function<std::unique_ptr<Policy>(Scheduler&)> make;
};

/// What the policies of models/ are made from.
PolicyContext policy_context(Scheduler& scheduler);

/// The registered policies of models/, then the engine's own.
std::vector<EnginePolicy> all_policies();

/// Refuses an unknown policy or placement.
void validate(const RunSpec& spec);

/// Gives the scheduler the policy, the placement and the extensions that its spec asks for.
void assemble(Scheduler& scheduler);

}  // namespace egret
