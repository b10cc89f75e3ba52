#pragma once

#include "models/policies/registry.hpp"
#include "models/power/control.hpp"
#include "models/replay/replay.hpp"
#include "sim/world/fault_plan.hpp"
#include "sim/world/inputs.hpp"

namespace egret {

/// A replay with all that a site or a machine imposes: its rules, power, failures and checkpoints. It needs no SimGrid.
///
/// Make it, add its executions, assemble() it, and adopt() a policy.
class World final : public Replay {
 public:
  /// Finds a job's nodes by the protocol, for `--placement gradient`.
  using ProtocolMaker = std::function<std::unique_ptr<Placement>()>;

  World(const RunSpec& spec, Inputs& inputs, const PolicyTraits& traits);

  void assemble(const ProtocolMaker& make_protocol = {});
  /// What a policy is made from.
  PolicyContext policy_context(PolicyHost* host = nullptr);
  void adopt(std::unique_ptr<Policy> policy);

  /// Makes an extension from this world and these arguments, and owns it.
  template <class Part, class... Arguments>
  Part& emplace(Arguments&&... arguments) {
    auto part = std::make_unique<Part>(*this, std::forward<Arguments>(arguments)...);
    Part& added = *part;
    add(std::move(part));
    return added;
  }
  /// Gives the user a line, unless it is empty, that can be worked out only at the end.
  void notice_at_end(std::function<std::string()> text);
  /// Whether its nodes exchange messages.
  bool runs_protocol() const { return traits.places_jobs ? traits.sends_messages : spec.placement == "gradient"; }

  const RunSpec& spec;
  const Settings& settings;
  Platform& platform;
  const Cluster& cluster;
  const PolicyTraits traits;
  const FaultPlan faults;  ///< On the replay's clock.
  // Each is null if the run has none.
  const Site* site = nullptr;
  power::Meter* meter = nullptr;      ///< Of a platform with watts.
  power::Control* control = nullptr;  ///< Of a run that manages power.
};

}  // namespace egret
