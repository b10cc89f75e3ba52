#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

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
};

inline constexpr std::array<std::string_view, 12> kKindNames{
    "advert", "ack", "spawn", "inquire", "confirm", "refuse", "report", "claim", "recall", "yield", "release", "work"};

/// What a hunt asks of a node.
struct Request {
  HuntId hunt = 0;
  NodeId hunter = 0;
  std::uint32_t ticket = 0;  ///< Pairs an answer with its question. 0: nobody waits for the answer.
  int cores = 0;
  Bytes memory_per_core = 0;
  Room slice{};     ///< If it has cores, a node gives the hunt all of this or nothing.
  double rank = 0;  ///< Fixed when the hunt begins.

  /// Nodes serve the lower rank first, and then the older hunt. Every node sees this same total order.
  using Turn = std::pair<double, HuntId>;
  Turn turn() const { return {rank, hunt}; }
  /// The most cores that one node of the class can give.
  int cores_per_node(const NodeClass& nodes) const {
    return slice.cores > 0 ? slice.cores : nodes.usable_cores(memory_per_core);
  }
  /// The same hunt, with another question.
  Request asking(int wanted, std::uint32_t new_ticket = 0) const {
    return {hunt, hunter, new_ticket, wanted, memory_per_core, slice, rank};
  }
};

/// All that one node has for one hunt. It states totals, not changes, so a lost or repeated one does no harm.
struct Holding {
  NodeId node = 0;
  std::uint32_t serial = 0;  ///< Of two statements by a node, the higher is the later.
  int cores = 0;             ///< Reserved.
  int claimed = 0;           ///< What the node will raise that to as cores come free.
  Seconds expiry = kNever;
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

}  // namespace egret::gradient
