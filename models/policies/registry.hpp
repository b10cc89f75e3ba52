#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/policies/policy_context.hpp"

namespace egret {

/// What a policy supports and needs. The world goes by this, and never by its name.
struct PolicyTraits {
  bool reads_requests = true;    ///< It looks at limits or users, which `policy.hidden_share` can hide.
  bool reads_priorities = true;  ///< It looks at JobRequest::priority, which `policy.priorities` sets.
  bool places_jobs = false;      ///< It finds each job's nodes itself, whatever the placement.
  bool sends_messages = false;   ///< It runs the protocol on the nodes.
  bool is_record = false;        ///< Nothing is simulated: the result is the log's own schedule.
  /// It is Slurm's scheduler, and keeps the site's state itself.
  bool follows_slurm = false;
  bool switches_nodes = false;    ///< It may put nodes to sleep, wake them and set their speed.
  bool is_per_island = false;     ///< Partitions that share nothing can each have one of their own.
  bool saves_jobs = false;        ///< Even without `policy.preempt`.
  bool classifies_sizes = false;  ///< `policy.size` and `policy.resize` are `classifier` unless they are set.
};

struct PolicyEntry {
  using Maker = std::function<std::unique_ptr<Policy>(PolicyContext&)>;

  std::string name;
  std::string help;
  Maker make;
  PolicyTraits traits{};
  Maker make_for_programs{};  ///< For a workload of programs, if that takes another.

  std::unique_ptr<Policy> make_for(PolicyContext& context) const {
    return context.programs != nullptr && make_for_programs ? make_for_programs(context) : make(context);
  }
};

/// Every policy.
const std::vector<PolicyEntry>& policy_registry();
/// An unknown name is an InputError.
const PolicyEntry& known_policy(std::string_view name);

/// Adds a policy from outside the tree. Call it before the command line is run.
void register_policy(PolicyEntry entry);

}  // namespace egret
