#pragma once

#include <boost/container_hash/hash.hpp>
#include <unordered_map>
#include <vector>

#include "sim/simgrid/hosts.hpp"

namespace egret {

/// The most nodes of which every one may send to every other.
inline constexpr std::size_t kMostNodesAllToAll = 2000;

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

  std::vector<Computation> computations{};
  std::vector<LinkLoad> loads{};
  Seconds latency = 0;     ///< Of its longest route. It passes before anything else advances.
  Seconds least_time = 0;  ///< It takes at least this long after that.

  bool empty() const { return computations.empty() && loads.empty(); }
  /// For its bytes, on links that nothing else uses.
  Seconds transfer_time() const;
  void scale(double factor);
};

/// Adds up the bytes that messages put on each link. It keeps the routes that it has asked SimGrid for.
class Traffic {
 public:
  /// No message may have more than `window` bytes in flight, as under TCP.
  explicit Traffic(double window = kNever) : window_(window) {}

  void add(const simgrid::s4u::Host* from, const simgrid::s4u::Host* to, double bytes);
  /// All that was added since the last call.
  ParallelTask take();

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

  double window_;
  std::unordered_map<const simgrid::s4u::Link*, KnownLink> links_;
  std::unordered_map<Ends, KnownRoute, boost::hash<Ends>> routes_;
  std::vector<KnownLink*> loaded_;
  ParallelTask task_;
};

}  // namespace egret
