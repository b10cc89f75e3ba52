#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "models/core/random.hpp"
#include "models/core/slot_pool.hpp"
#include "models/gradient/agenda.hpp"
#include "sim/simgrid/event_loop.hpp"
#include "sim/simgrid/gradient/options.hpp"
#include "sim/simgrid/gradient/route_latencies.hpp"

namespace egret {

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
