#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <boost/random/uniform_01.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "models/core/containers.hpp"
#include "models/core/random.hpp"
#include "models/gradient/agenda.hpp"
#include "sim/simgrid/gradient/gradient.hpp"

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
/// The receiver has deliver(message) and ring(node).
template <class Receiver>
class Transport {
 public:
  Transport(World& world, EventLoop& loop, const ProtocolOptions& options, Receiver& receiver)
      : loop_(loop),
        network_(world.network),
        options_(options),
        receiver_(receiver),
        random_(make_random(world.spec.seed, "failures.messages")),
        latencies_(world.platform, options.neighbours) {}

  void send(const gradient::Message& message) {
    if (message.from == message.to) {
      agenda_.post(loop_.now(), message);
      return set_timer(loop_.now());
    }
    ++sent_[static_cast<std::size_t>(message.kind)];
    options_.config.faulty ? send_with_faults(message) : carry(message, 0, {});
  }

  void wake_at(NodeId node, Seconds time) {
    agenda_.wake(time, node);
    set_timer(time);
  }

  Seconds latency(NodeId from, NodeId to) { return from == to ? 0 : latencies_.between(from, to); }

  void report(Outcome& outcome) const {
    std::int64_t total = 0;
    for (std::size_t kind = 0; kind < sent_.size(); ++kind) {
      const std::string name(gradient::kKindNames[kind]);
      outcome.metrics["gradient.messages_by_kind." + name] = sent_[kind];
      outcome.metrics["gradient.bytes_by_kind." + name] = sent_[kind] * options_.message_bytes;
      total += sent_[kind];
    }
    const auto jobs = std::ranges::count_if(outcome.records, &JobRecord::ran);
    outcome.metrics["gradient.messages"] = total;
    outcome.metrics["gradient.messages_per_job"] = static_cast<double>(total) / std::max<double>(1, jobs);
    outcome.metrics["gradient.bytes"] = total * options_.message_bytes;
    if (options_.faults.empty()) return;
    outcome.metrics["failures.messages_lost"] = lost_;
    outcome.metrics["failures.messages_late"] = late_;
    outcome.metrics["failures.messages_duplicated"] = duplicated_;
  }

 private:
  struct Flight {
    gradient::Message message;
    std::uint64_t order = 0;
    Seconds lateness = 0;
  };

  void send_with_faults(const gradient::Message& message) {
    const auto chance = [&] { return boost::random::uniform_01()(random_); };
    const auto happens = [&](double probability, std::int64_t& count) {
      const bool hit = probability > 0 && chance() < probability;
      count += hit ? 1 : 0;
      return hit;
    };
    const auto holds_now = [&](const MessageFaults& faults) {
      return faults.from <= loop_.now() && loop_.now() < faults.until;
    };
    const auto found = std::ranges::find_if(options_.faults.messages, holds_now);
    const MessageFaults faults = found == options_.faults.messages.end() ? MessageFaults{} : *found;
    const Network::Path path = network_.path(message.from, message.to);
    if (happens(path.exists ? faults.loss : 1, lost_)) return;
    for (int copies = happens(faults.duplication, duplicated_) ? 2 : 1; copies > 0; --copies) {
      carry(message, happens(faults.lateness, late_) ? faults.delay * chance() : 0, path);
    }
  }

  void carry(const gradient::Message& message, Seconds lateness, const Network::Path& path) {
    if (!options_.uses_network) {
      const Seconds latency = !path.detour.empty()        ? network_.route(message.from, message.to, path).latency
                              : message.is_about_a_hunt() ? latencies_.between(message.from, message.to)
                                                          : latencies_.to_neighbour(message.from, message.to);
      const Seconds arrival = loop_.now() + latency + lateness;
      agenda_.post(arrival, message);
      return set_timer(arrival);
    }
    Flight& flight = flights_.take();
    flight = {message, flights_begun_++, lateness};
    loop_.transfer(
        message.from, message.to, static_cast<double>(options_.message_bytes),
        [this, &flight] {
          landed_.push_back(&flight);
          set_timer(loop_.now());
        },
        path.detour);
  }

  // SimGrid ends the transfers of one instant in no particular order.
  void land() {
    std::ranges::sort(landed_, {}, &Flight::order);
    for (Flight* flight : landed_) {
      agenda_.post(loop_.now() + flight->lateness, flight->message);
      flights_.give_back(*flight);
    }
    landed_.clear();
  }

  void set_timer(Seconds time) {
    if (time >= timer_) return;
    timer_ = time;
    loop_.at(time, [this] { run_agenda(); });
  }

  void run_agenda() {
    if (loop_.now() < timer_) return;
    if (!landed_.empty()) land();
    while (agenda_.next_time() <= loop_.now()) {
      agenda_.pop([&](const gradient::Message& message) { receiver_.deliver(message); },
                  [&](NodeId node) { receiver_.ring(node); });
    }
    timer_ = kNever;
    set_timer(agenda_.next_time());
  }

  EventLoop& loop_;
  Network& network_;
  const ProtocolOptions& options_;
  Receiver& receiver_;
  Random random_;
  gradient::Agenda agenda_;
  Seconds timer_ = kNever;  ///< The event loop holds one timer for the whole agenda.
  RouteLatencies latencies_;

  SlotPool<Flight> flights_;  ///< In SimGrid's network.
  std::vector<Flight*> landed_;
  std::uint64_t flights_begun_ = 0;

  std::array<std::int64_t, gradient::kKindNames.size()> sent_{};
  std::int64_t lost_ = 0;
  std::int64_t late_ = 0;
  std::int64_t duplicated_ = 0;
};

}  // namespace egret
