#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "models/core/containers.hpp"
#include "models/core/random.hpp"
#include "models/gradient/agenda.hpp"
#include "models/gradient/neighbourhood.hpp"
#include "sim/platform/platform.hpp"
#include "sim/simgrid/event_loop.hpp"
#include "sim/simgrid/gradient/options.hpp"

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

/// Carries the protocol's messages and rings its alarms. It counts what is sent, and applies the faults.
/// Within one node a message is shared memory: instant, safe and not counted.
class Transport {
 public:
  class Receiver {
   public:
    virtual ~Receiver() = default;
    virtual void deliver(const gradient::Message& message) = 0;
    virtual void ring(NodeId node) = 0;
  };

  Transport(World& world, EventLoop& loop, const ProtocolOptions& options, Receiver& receiver);

  void send(const gradient::Message& message);
  void wake_at(NodeId node, Seconds time);

  void set_link(const std::string& name, bool up);
  /// Routes are fixed, as in SimGrid, so a message is lost if any link on its route is down.
  bool is_cut(NodeId from, NodeId to) const;

  Seconds latency(NodeId from, NodeId to) { return from == to ? 0 : latencies_.between(from, to); }

  void report(Outcome& outcome) const;

 private:
  struct Flight {
    gradient::Message message;
    std::uint64_t order = 0;
    Seconds lateness = 0;
  };

  void send_with_faults(const gradient::Message& message);
  void carry(const gradient::Message& message, Seconds lateness);
  void land();
  void set_timer(Seconds time);
  void run_agenda();

  EventLoop& loop_;
  const Platform& platform_;
  const ProtocolOptions& options_;
  Receiver& receiver_;
  Random random_;
  gradient::Agenda agenda_;
  Seconds timer_ = kNever;  ///< The event loop holds one timer for the whole agenda.
  RouteLatencies latencies_;
  LinkNames links_down_;

  SlotPool<Flight> flights_;  ///< In SimGrid's network.
  std::vector<Flight*> landed_;
  std::uint64_t flights_begun_ = 0;

  std::array<std::int64_t, gradient::kKindNames.size()> sent_{};
  std::int64_t lost_ = 0;
  std::int64_t late_ = 0;
  std::int64_t duplicated_ = 0;
};

}  // namespace egret
