#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "models/gradient/neighbourhood.hpp"
#include "sim/platform/platform.hpp"

namespace egret {

/// Remembers the latencies of routes, since the platform walks a route link by link.
class RouteLatencies {
 public:
  RouteLatencies(const Platform& platform, const gradient::Neighbourhood& neighbours)
      : platform_(platform), recent_(std::bit_ceil(std::max(kFewestRecent, kRecentPerNode * neighbours.size()))) {
    for (NodeId from = 0; from < std::ssize(neighbours); ++from) {
      first_neighbour_.push_back(static_cast<std::uint32_t>(to_neighbours_.size()));
      for (const NodeId to : neighbours[from]) to_neighbours_.push_back({from, to, platform.latency(from, to)});
    }
  }

  Seconds to_neighbour(NodeId from, NodeId to) const {
    return std::ranges::find(to_neighbours_.begin() + first_neighbour_[from], to_neighbours_.end(), to, &Known::to)
        ->latency;
  }

  /// `from` and `to` differ.
  Seconds between(NodeId from, NodeId to) {
    Known& known = recent_[(from * (first_neighbour_.size() | 1U) + to) & (recent_.size() - 1)];
    if (known.from != from || known.to != to) known = {from, to, platform_.latency(from, to)};
    return known.latency;
  }

 private:
  static constexpr std::size_t kFewestRecent = 1 << 14;
  static constexpr std::size_t kRecentPerNode = 8;

  struct Known {
    NodeId from = 0;
    NodeId to = 0;
    Seconds latency = 0;
  };

  const Platform& platform_;
  std::vector<Known> to_neighbours_;  ///< Node after node.
  std::vector<std::uint32_t> first_neighbour_;
  std::vector<Known> recent_;  ///< Each other route has one place here, which it shares.
};

}  // namespace egret
