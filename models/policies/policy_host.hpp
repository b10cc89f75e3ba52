#pragma once

#include <functional>
#include <memory>

#include "models/gradient/environment.hpp"
#include "models/planner/policy.hpp"

namespace egret {

/// The nodes, as far as a policy with no central queue deals with them.
class Hunters {
 public:
  virtual ~Hunters() = default;

  /// Uniform in [0, count).
  virtual int draw(int count) = 0;
  /// Whether this node has heard of a light node of the class.
  virtual bool knows_light_node(NodeId node, ClassId node_class) const = 0;
  /// Has `home` look for nodes like those of the allocation, and start the job once it has them. Nodes serve hunts
  /// of lower rank first, and those of one rank oldest first.
  virtual void hunt_like(JobId job, const Allocation& allocation, NodeId home, double rank) = 0;
  virtual void on_launch(std::function<void(const RunningJob&)> listener) = 0;
  virtual void release(JobId job) = 0;
};

struct PolicyContext;

/// What the simulated world offers a policy.
class PolicyHost {
 public:
  virtual ~PolicyHost() = default;

  /// Starts the protocol on every node, with no central queue.
  virtual Hunters& start_hunters(gradient::Search search) = 0;
  /// Adds the searches' times and hops to the results.
  virtual void measure_allocations() = 0;
  /// Starts the user's program, and returns the policy that passes on its decisions.
  virtual std::unique_ptr<Policy> connect_external_policy() = 0;
  /// The same for a program that only picks the next job.
  virtual std::unique_ptr<Policy> connect_agent(PolicyContext& context) = 0;
};

}  // namespace egret
