#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "models/gradient/message.hpp"

namespace egret::gradient {

enum class Variant { kPaper, kTuned };

/// How a job comes by its nodes.
enum class Search { kExtendedGradient, kPlainGradient, kRandomChoice, kBatchSampling };

/// The same on every node.
struct Config {
  Variant variant = Variant::kTuned;
  Search search = Search::kExtendedGradient;
  Seconds tick = 1;
  double threshold = 1;    ///< A node with a free core is light while its load is below this.
  bool adaptive = false;   ///< A light node's load must also be at most its neighbourhood's mean.
  Proximity diameter = 0;  ///< A greater proximity can only be an echo of a node that is no longer light.
  Seconds patience = 60;   ///< How long h_nodes, or moving work, may bring nothing.
  bool faulty = false;     ///< Nodes or messages can fail. Otherwise there are no acks, time-outs or leases.
  Seconds timeout = 1;
  Seconds lease = 300;
  Proximity horizon = kNoLightNode;  ///< News of a light node goes no farther, so that a change costs few adverts.
  bool remembers = false;            ///< A hunter keeps in mind what its jobs freed after the gradient shows it too.

  bool has_gradient() const { return search == Search::kExtendedGradient || search == Search::kPlainGradient; }
  bool tuned() const { return variant == Variant::kTuned; }
  /// The tuned gm samples its load once a tick, but passes its neighbours' news on four times as often.
  Seconds relay_period() const { return tuned() ? tick / 4 : tick; }
};

/// Some cores of one node.
struct Part {
  NodeId node;
  int cores;
};

/// The world around the nodes: a simulation, or a test.
class Environment {
 public:
  Environment(const Cluster& cluster, const Config& config) : cluster_(cluster), config_(config) {}
  virtual ~Environment() = default;

  const Cluster& cluster() const { return cluster_; }
  const Config& config() const { return config_; }

  virtual Seconds now() const = 0;
  /// Delivers later, never from within this call.
  virtual void send(const Message& message) = 0;
  /// Calls the node's tick() at that time.
  virtual void wake_at(NodeId node, Seconds time) = 0;
  /// Uniform in [0, count).
  virtual int draw(int count) = 0;
  /// How far apart two nodes are, in any unit. Every node knows the wiring, which never changes.
  virtual double distance(NodeId /*from*/, NodeId /*to*/) { return 0; }
  /// By the same knowledge: parts that add up to `cores` and lie near each other, in the order in which to fill them.
  virtual std::vector<Part> close_together(const std::vector<Part>& parts, int /*cores*/) { return parts; }
  /// Whether the site's calendar would let the hunt's job start on the node now.
  virtual bool is_open(NodeId /*node*/, HuntId /*hunt*/) const { return true; }
  /// Starts the hunt's job on these parts, with Node::occupy(). If a node has crashed or closed since it made its
  /// reservation, starts nothing and returns that node.
  virtual std::optional<NodeId> launch(HuntId hunt, std::span<const Part> parts) = 0;

 private:
  const Cluster& cluster_;
  Config config_;
};

/// One node's access to the world: a clock, one alarm and the network.
class Port {
 public:
  Port(Environment& world, NodeId self) : world_(&world), self_(self) {}

  Environment& world() const { return *world_; }
  const Config& config() const { return world_->config(); }
  NodeId self() const { return self_; }
  Seconds now() const { return world_->now(); }

  void send(NodeId to, Message message) const {
    message.from = self_;
    message.to = to;
    world_->send(message);
  }

  /// The next multiple of `period`.
  Seconds next_beat(Seconds period) const {
    const Seconds time = now();
    const Seconds beat = (std::floor(time / period) + 1) * period;
    return beat > time ? beat : beat + period;
  }

  /// Only the earliest alarm is kept, so each process asks again when it rings.
  void remind(Seconds time) {
    if (time >= alarm_) return;
    alarm_ = time;
    world_->wake_at(self_, time);
  }

  /// True, once, when the alarm is due.
  bool rings() {
    if (now() < alarm_) return false;
    alarm_ = kNever;
    return true;
  }

  void cancel_alarm() { alarm_ = kNever; }

 private:
  Environment* world_;
  NodeId self_;
  Seconds alarm_ = kNever;
};

}  // namespace egret::gradient
