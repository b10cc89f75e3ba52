#pragma once

// What a World is assembled from. Each has a file of its own, with its parameters.

#include "models/policies/registry.hpp"
#include "models/power/control.hpp"
#include "models/replay/replay.hpp"
#include "sim/platform/network.hpp"
#include "sim/world/fault_plan.hpp"
#include "sim/world/inputs.hpp"

namespace egret {

/// What `policy.predictor=FILE.py` predicted, as a table for `policy.predictions`.
inline constexpr const char* kPredictionsName = "predictions.csv";

/// A replay with all that a site or a machine imposes: its rules, power, failures and checkpoints. It needs no SimGrid.
///
/// Make it, add its executions, assemble() it, and adopt() a policy.
class World final : public Replay {
 public:
  /// Finds a job's nodes by the protocol, for `--placement gradient`.
  using ProtocolMaker = std::function<std::unique_ptr<Placement>()>;

  World(const RunSpec& spec, Inputs& inputs, const PolicyTraits& traits);

  void assemble(const ProtocolMaker& make_protocol = {});
  /// Makes the policy: once for each island, if the site has several.
  void adopt(const PolicyEntry::Maker& make, PolicyHost* host = nullptr);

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
  Network network;
  Seconds last_outage_change = -kNever;  ///< A failure or a repair. It may lie before the first job.
  NodeId scheduler_node = 0;             ///< Where the central scheduler lives, if the run puts it on a node.
  bool ranks_by_site = false;            ///< Its `policy.score` names the site's priority or fair share.
  Course checkpoint_rules;
  // Each is null if the run has none.
  const Site* site = nullptr;
  HoldLog* holds = nullptr;
  power::Meter* meter = nullptr;      ///< Of a platform with watts.
  power::Control* control = nullptr;  ///< Of a run that manages power.
};

/// The paper's Administration Module, if the run has a site or the `administration.*` parameters ask for it: it checks
/// each job against the site's rules, and logs each user's notifications.
void add_site(World& world);
/// Checkpoints, saves, and the sizes of flexible jobs.
void add_kept_work(World& world);
/// The value of `policy.resize` that holds.
std::string resize_rule(World& world);
/// The metrics of users who react.
void add_feedback(World& world);
/// The grid's series, the cap and sleeping nodes.
void add_power(World& world);
/// It reads no parameter.
bool has_power_cap(const Settings& settings);
/// Of nodes and links. Messages fail in the protocol's transport.
void add_failures(World& world);
struct OutageTargets {
  std::string kind;  ///< "node", "link" or "scheduler".
  int count = 0;
  std::function<std::string(int)> name;
  std::function<void(int, bool up)> change;
};

/// Takes the targets down and brings them back as a plan says, and keeps the log of it. Outages of one target that
/// overlap or touch count as one.
void add_outages(World& world, const OutagePlan& plan, OutageTargets targets);

/// How the jobs that a central policy starts come by their nodes. `lowest` is PlatformUse::fills_in_order.
void add_placement(World& world, const World::ProtocolMaker& make_protocol);
/// Has the central scheduler fail, if it can.
void add_central_scheduler(World& world);
/// Whether it takes time or sends messages.
bool has_central_costs(const World& world);
/// Passes each job on to `inner` once the scheduler has decided on it and its launch has arrived.
std::unique_ptr<Placement> make_central_costs(World& world, std::unique_ptr<Placement> inner);
/// The links between two nodes of a job, averaged over the jobs on several nodes.
double mean_hops(const Platform& platform, const Outcome& outcome);

/// Multiplies each job's priority by those that the file `policy.priorities` gives its id, its user and its queue.
void apply_priorities(Workload& workload, const Settings& settings);
/// Makes the predictors that only the world can: the oracle, a table of predictions, or the user's class.
std::function<std::unique_ptr<Predictor>()> given_predictors(World& world);
/// The policy as `policy.strategy=carbon` has it, or else as it is.
std::unique_ptr<Policy> follow_strategy(World& world, std::unique_ptr<Policy> policy);
/// If the policy makes trial runs, marks the jobs that opt out, and has the run report the waste.
void add_trials(World& world);

/// A logged job computes for a part of its time, and then sends its messages.
struct Exchange {
  Seconds computing;
  std::shared_ptr<Activity> messages{};  ///< Null if it sends nothing.
};

/// For a job that has this `time` on these nodes.
using Communicator = std::function<Exchange(const JobRequest& job, const Allocation& place, Seconds time)>;

/// Gives scripts to logged jobs that communicate, or whose nodes have background load. It adds nothing to a run that
/// has neither.
void add_logged_execution(World& world, Communicator communicate = {});

}  // namespace egret
