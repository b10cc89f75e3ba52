#pragma once

#include "sim/world/world.hpp"

// What a World is assembled from. Each has a file of its own, with its parameters.
namespace egret {

/// The paper's Administration Module, if the run has a site or the `administration.*` parameters ask for it: it checks
/// each job against the site's rules, and logs each user's notifications.
void add_site(World& world);
void add_checkpoints(World& world);
/// The grid's series, the cap and sleeping nodes.
void add_power(World& world);
/// Of nodes and links. Messages fail in the protocol's transport, and the central scheduler in its placement.
void add_failures(World& world);
/// How the jobs that a central policy starts come by their nodes. `lowest` is PlatformUse::fills_in_order.
void add_placement(World& world, const World::ProtocolMaker& make_protocol);
/// Whether the central scheduler takes time, sends messages or fails.
bool has_central_costs(const World& world);
/// Passes each job on to `inner` once the scheduler has decided on it and its launch has arrived.
std::unique_ptr<Placement> make_central_scheduler(World& world, std::unique_ptr<Placement> inner);
/// The links between two nodes of a job, averaged over the jobs on several nodes.
double mean_hops(const Platform& platform, const Outcome& outcome);

/// Multiplies each job's priority by those that the file `policy.priorities` gives its id, its user and its queue.
void apply_priorities(Workload& workload, const Settings& settings);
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
