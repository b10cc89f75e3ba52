#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "models/core/demand.hpp"

namespace egret::gradient {

/// Hunts are numbered in the order in which they begin, so the lower number is the older hunt.
using HuntId = std::uint32_t;

/// Hops to the nearest light node.
using Proximity = std::int32_t;
inline constexpr Proximity kNoLightNode = std::numeric_limits<Proximity>::max() / 2;

/// What a node knows of the nearest light node of one class. Only the paper's variant names that node.
struct Status {
  Proximity proximity = kNoLightNode;
  NodeId target = 0;
  std::uint32_t epoch = 0;  ///< How often the target has become light.

  bool operator==(const Status&) const = default;
};

enum class Kind : std::uint8_t {
  kAdvert,   ///< gm to a neighbour's listen: its status.
  kAck,      ///< The advert arrived. Only where messages can be lost.
  kSpawn,    ///< hunter to a random node: run an h_node.
  kInquire,  ///< egm_in to egm_an: reserve cores if you are still light.
  kConfirm,  ///< egm_an to egm_in: reserved.
  kRefuse,   ///< egm_an to egm_in: nothing reserved.
  kReport,   ///< To hunter: what a node now holds and queues for it.
  kClaim,    ///< hunter to a node: queue me for cores, and renew my lease.
  kRecall,   ///< A node to hunter: a hunt whose turn comes first needs what you hold here.
  kYield,    ///< hunter's answer: take it.
  kRelease,  ///< p_release to p_enable: the hunt needs nothing more.
  kWork,     ///< The plain gradient model: the part of a job that has no node yet.
  kLend,     ///< hunter to a node: I cannot start yet, so serve jobs that will have ended when I can.
};

inline constexpr std::array<std::string_view, 13> kKindNames{"advert",  "ack",    "spawn", "inquire", "confirm",
                                                             "refuse",  "report", "claim", "recall",  "yield",
                                                             "release", "work",   "lend"};

/// The cores, GPUs and memory of a Room, which is too large for each message.
struct Slice {
  Slice() = default;
  Slice(const Room& room) : cores(room.cores), gpus(room.gpus), memory(room.memory) {}

  int cores = 0;
  int gpus = 0;
  Bytes memory = 0;
};

/// What a hunt asks of a node.
struct Request {
  HuntId hunt = 0;
  NodeId hunter = 0;
  std::uint32_t ticket = 0;  ///< Pairs an answer with its question. 0: nobody waits for the answer.
  int cores = 0;
  Bytes memory_per_core = 0;
  Slice slice{};    ///< If it has cores, a node gives the hunt all of this or nothing.
  double rank = 0;  ///< Fixed when the hunt begins.
  /// Set if more than cores, memory and GPUs matter. For a job that binds no nodes, the slice is then that of one core.
  const JobShape* shape = nullptr;
  Seconds limit = kNever;  ///< The longest that its job will hold the cores.
  int need = 0;            ///< Its cores in this class.

  /// What so many slices take of such a node.
  Room room_on(const NodeClass& nodes, int slices = 1) const {
    Room room{slices * slice.cores, slices * slice.memory, slice.gpus};
    if (shape != nullptr) room.complete(shape, nodes, shape->binds_nodes() ? std::max(1, shape->nodes) : 0);
    return room;
  }
  bool takes_one_slice() const { return slice.cores > 0 && (shape == nullptr || shape->binds_nodes()); }
  /// Nodes serve the lower rank first, and then the older hunt. Every node sees this same total order.
  using Turn = std::pair<double, HuntId>;
  Turn turn() const { return {rank, hunt}; }
  /// The most cores that one node of the class can give.
  int cores_per_node(const NodeClass& nodes) const {
    if (takes_one_slice()) return slice.cores;
    const int usable = nodes.usable_cores(memory_per_core);
    return shape != nullptr ? std::min(usable, Room::of_idle(nodes).cores_like(room_on(nodes))) : usable;
  }
  /// The same hunt, with another question.
  Request asking(int wanted, std::uint32_t new_ticket = 0) const {
    return {hunt, hunter, new_ticket, wanted, memory_per_core, slice, rank, shape, limit, need};
  }
};

/// All that one node has for one hunt. It states totals, not changes, so a lost or repeated one does no harm.
struct Holding {
  NodeId node = 0;
  std::uint32_t serial = 0;  ///< Of two statements by a node, the higher is the later.
  int cores = 0;             ///< Reserved.
  int claimed = 0;           ///< What the node will raise that to as cores come free.
  Seconds expiry = kNever;
  bool is_far_behind = false;  ///< See Config::most_alike.

  // The rest is for lending.
  enum class Loan : std::uint8_t { kNone, kAsked, kGranted };
  Loan loan = Loan::kNone;
  bool is_first = false;  ///< The hunt heads the node's queue.
  int idle = 0;           ///< What the hunt could have without waiting for a running job.
  /// For the first: when the running jobs' limits leave all that it claims. In kLend: when the hunter wants that.
  Seconds free_at = kNever;
};

/// A neighbour that is worth asking next.
struct Lead {
  NodeId node = 0;
  Proximity proximity = kNoLightNode;
};

using Leads = std::array<Lead, 4>;

struct Advert {
  Status status{};
  std::uint32_t serial = 0;
  float load = 0;
};

struct Message {
  Kind kind = Kind::kAdvert;
  NodeId from = 0;
  NodeId to = 0;
  ClassId node_class = 0;
  int hops = 0;  ///< kWork: moves since it last left a part on a node.
  Advert advert{};
  Request request{};
  Holding holding{};
  Leads leads{};  ///< kConfirm and kRefuse in the tuned variant.

  bool is_about_a_hunt() const { return kind != Kind::kAdvert && kind != Kind::kAck; }
};

enum class Variant { kPaper, kTuned };

/// How a job comes by its nodes.
enum class Search { kExtendedGradient, kPlainGradient, kRandomChoice, kBatchSampling };

/// The same on every node.
struct Config {
  static constexpr int kAnyNumber = std::numeric_limits<int>::max();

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
  bool lends = false;                ///< A node whose hunt cannot start yet serves jobs that will have ended by then.
  Seconds round_trip = 0;  ///< Of a message across the cluster: a hunter waits so long for more cores before it lends.
  /// A hunt that queues behind so many like it claims no more nodes until it has moved up, since it cannot be next.
  int most_alike = kAnyNumber;
  /// For so long, a node does not advertise that a job has left it. The hunter remembers that, and most nodes are taken
  /// again by then.
  Seconds quiet_time = 0;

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
  /// These two read a node's routing table, which leaves out the nodes that are dead or cut off.
  virtual bool can_reach(NodeId /*from*/, NodeId /*to*/) { return true; }
  virtual int nodes_in_reach(NodeId /*from*/, ClassId node_class) { return cluster_.classes()[node_class].count; }
  /// Whether the site's calendar would let the hunt's job start on the node now.
  virtual bool is_open(NodeId /*node*/, HuntId /*hunt*/) const { return true; }
  /// Starts the hunt's next job on these parts, with Node::occupy(), and with Node::hand_on() before that if it has
  /// more. If a node has lost the reservation that it stated, is closed or is cut off, starts nothing and returns that
  /// node.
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
  bool can_reach(NodeId other) const { return !config().faulty || world_->can_reach(self_, other); }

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
