#include "sim/simgrid/gradient/transport.hpp"

#include <boost/random/uniform_01.hpp>

namespace egret {

Transport::Transport(World& world, EventLoop& loop, const ProtocolOptions& options, Receiver& receiver)
    : loop_(loop),
      platform_(world.platform),
      options_(options),
      receiver_(receiver),
      random_(make_random(world.spec.seed, "failures.messages")),
      latencies_(platform_, options.neighbours) {}

void Transport::send(const gradient::Message& message) {
  if (message.from == message.to) {
    agenda_.post(loop_.now(), message);
    return set_timer(loop_.now());
  }
  ++sent_[static_cast<std::size_t>(message.kind)];
  options_.config.faulty ? send_with_faults(message) : carry(message, 0);
}

void Transport::wake_at(NodeId node, Seconds time) {
  agenda_.wake(time, node);
  set_timer(time);
}

void Transport::set_link(const std::string& name, bool up) {
  if (up) {
    links_down_.erase(name);
  } else {
    links_down_.insert(name);
  }
}

bool Transport::is_cut(NodeId from, NodeId to) const {
  return !links_down_.empty() && platform_.route_crosses(from, to, links_down_);
}

void Transport::send_with_faults(const gradient::Message& message) {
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
  if (happens(is_cut(message.from, message.to) ? 1 : faults.loss, lost_)) return;
  for (int copies = happens(faults.duplication, duplicated_) ? 2 : 1; copies > 0; --copies) {
    carry(message, happens(faults.lateness, late_) ? faults.delay * chance() : 0);
  }
}

void Transport::carry(const gradient::Message& message, Seconds lateness) {
  if (!options_.uses_network) {
    const Seconds latency = message.is_about_a_hunt() ? latencies_.between(message.from, message.to)
                                                      : latencies_.to_neighbour(message.from, message.to);
    const Seconds arrival = loop_.now() + latency + lateness;
    agenda_.post(arrival, message);
    return set_timer(arrival);
  }
  Flight& flight = flights_.take();
  flight = {message, flights_begun_++, lateness};
  loop_.transfer(message.from, message.to, static_cast<double>(options_.message_bytes), [this, &flight] {
    landed_.push_back(&flight);
    set_timer(loop_.now());
  });
}

// SimGrid ends the transfers of one instant in no particular order.
void Transport::land() {
  std::ranges::sort(landed_, {}, &Flight::order);
  for (Flight* flight : landed_) {
    agenda_.post(loop_.now() + flight->lateness, flight->message);
    flights_.give_back(*flight);
  }
  landed_.clear();
}

void Transport::set_timer(Seconds time) {
  if (time >= timer_) return;
  timer_ = time;
  loop_.at(time, [this] { run_agenda(); });
}

void Transport::run_agenda() {
  if (loop_.now() < timer_) return;
  if (!landed_.empty()) land();
  while (agenda_.next_time() <= loop_.now()) {
    agenda_.pop([&](const gradient::Message& message) { receiver_.deliver(message); },
                [&](NodeId node) { receiver_.ring(node); });
  }
  timer_ = kNever;
  set_timer(agenda_.next_time());
}

void Transport::report(Outcome& outcome) const {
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
  if (!options_.faults.touches_network()) return;
  outcome.metrics["failures.messages_lost"] = lost_;
  outcome.metrics["failures.messages_late"] = late_;
  outcome.metrics["failures.messages_duplicated"] = duplicated_;
}

}  // namespace egret
