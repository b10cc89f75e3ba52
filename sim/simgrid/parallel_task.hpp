#pragma once

#include <boost/container_hash/hash.hpp>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/platform/network.hpp"
#include "sim/simgrid/hosts.hpp"

namespace egret {

/// The most nodes of which every one may send to every other.
inline constexpr std::size_t kMostNodesAllToAll = 2000;

Seconds latency_of(std::span<simgrid::s4u::Link* const> links);

/// Work whose parts all advance together, as in SimGrid's model ptask_L07.
struct ParallelTask {
  struct Computation {
    NodeId node;
    double flops;  ///< On its busiest core.
  };
  struct LinkLoad {
    simgrid::s4u::Link* link;
    double bytes;
  };
  struct Message {
    const simgrid::s4u::Host* from;
    const simgrid::s4u::Host* to;
    double bytes;
  };

  std::vector<Computation> computations{};
  std::vector<LinkLoad> loads{};
  Seconds latency = 0;              ///< Of its longest route. It passes before anything else advances.
  Seconds least_time = 0;           ///< It takes at least this long after that.
  std::vector<Message> messages{};  ///< What makes up the loads. Kept only where routes can change.
  double window = kNever;           ///< See Traffic.

  bool empty() const { return computations.empty() && loads.empty(); }
  /// For its bytes, on links that nothing else uses.
  Seconds transfer_time() const;
  void scale(double factor);
};

/// Adds up the bytes that messages put on each link. It keeps the routes that it has asked SimGrid for.
class Traffic {
 public:
  /// No message may have more than `window` bytes in flight, as under TCP.
  explicit Traffic(bool keeps_messages, double window = kNever) : keeps_messages_(keeps_messages), window_(window) {}

  void add(const simgrid::s4u::Host* from, const simgrid::s4u::Host* to, double bytes);
  /// All that was added since the last call.
  ParallelTask take();
  /// The task with its messages routed as the network now has them. Nothing if one cannot arrive.
  std::optional<ParallelTask> reroute(const ParallelTask& task, Network& network, const Hosts& hosts);

 private:
  using Ends = std::pair<const simgrid::s4u::Host*, const simgrid::s4u::Host*>;
  struct KnownLink {
    simgrid::s4u::Link* link;
    bool is_shared;  ///< Otherwise each message has all of its bandwidth.
    double bytes = 0;
  };
  struct KnownRoute {
    Seconds latency = 0;
    std::vector<KnownLink*> links{};
  };

  const KnownRoute& route(Ends ends);
  KnownRoute route_over(std::span<simgrid::s4u::Link* const> links, Seconds latency);
  void load(const KnownRoute& known, double bytes);

  bool keeps_messages_;
  double window_;
  std::unordered_map<const simgrid::s4u::Link*, KnownLink> links_;
  std::unordered_map<Ends, KnownRoute, boost::hash<Ends>> routes_;
  std::vector<KnownLink*> loaded_;
  ParallelTask task_;
};

}  // namespace egret
