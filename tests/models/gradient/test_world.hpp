#pragma once

#include <boost/random/uniform_01.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "models/core/random.hpp"
#include "models/gradient/agenda.hpp"
#include "models/gradient/node.hpp"

namespace egret::gradient {

/// A cluster of nodes without SimGrid: a network that misbehaves on demand, and books of its own on every core.
class TestWorld : public Environment {
 public:
  struct Faults {
    double loss = 0;
    double duplication = 0;
    Seconds delay = 0;  ///< At most.
  };

  /// The nodes believe `cluster`, and the books are kept against `hardware`.
  TestWorld(const Cluster& cluster, const Cluster& hardware, Neighbourhood neighbourhood, const Config& config,
            std::uint64_t seed = 1)
      : Environment(cluster, config),
        neighbours(std::move(neighbourhood)),
        nodes(Node::boot_cluster(*this, neighbours)),
        hardware_(hardware),
        random_(seed),
        machines_(nodes.size()) {}

  Seconds now() const override { return now_; }
  void wake_at(NodeId node, Seconds time) override { agenda_.wake(time, node); }
  int draw(int count) override { return boost::random::uniform_int_distribution(0, count - 1)(random_); }
  double chance() { return boost::random::uniform_01()(random_); }

  bool can_reach(NodeId from, NodeId to) override { return machines_[from].side == machines_[to].side; }
  int nodes_in_reach(NodeId from, ClassId node_class) override {
    int count = 0;
    for (NodeId id = 0; id < std::ssize(nodes); ++id)
      count += cluster().class_of_node(id) == node_class && can_reach(from, id);
    return count;
  }

  void send(const Message& message) override {
    const bool local = message.from == message.to;
    if (!local) sent.push_back(message.kind);
    if (!can_reach(message.from, message.to)) return;
    if (local || faults.delay == 0) return agenda_.post(now_ + (local ? 0 : kLatency), message);
    if (chance() < faults.loss) return;
    do {
      agenda_.post(now_ + kLatency + faults.delay * chance() * chance(), message);
    } while (chance() < faults.duplication);
  }

  std::optional<NodeId> launch(HuntId hunt, std::span<const Part> parts) override {
    for (const Part& part : parts) {
      const Job& job = jobs_.at(hunt);
      if (nodes[part.node].ledger().reserved_for(hunt) >= part.cores && can_reach(job.home, part.node)) continue;
      expect(machines_[part.node].has_failed || job.has_launched_any,
             "a hunter counted on cores that were not reserved for it");
      return part.node;
    }
    if (Job& array = jobs_.at(hunt); --array.count > 0) {
      array.has_launched_any = true;
      jobs_[++last_hunt_] = array;
      for (const Part& part : parts) nodes[part.node].hand_on(hunt, last_hunt_);
      hunt = last_hunt_;
    }
    Job& job = jobs_.at(hunt);
    job.parts.assign(parts.begin(), parts.end());
    Grant found = job.quarry.grant;
    for (const Part& part : parts) {
      for (ClassShare& share : found)
        share.cores -= share.node_class == cluster().class_of_node(part.node) ? part.cores : 0;
      book(job, part, 1);
      nodes[part.node].occupy(hunt, part.cores);
    }
    for (const ClassShare& share : found) expect(share.cores == 0, "a job got other cores than it asked for");
    launches.emplace_back(hunt, now_);
    at(now_ + job.run_time, [this, hunt] { end(hunt); });
    return std::nullopt;
  }

  void at(Seconds time, std::function<void()> action) { script_.emplace(time, std::move(action)); }

  void submit(NodeId home, const Grant& grant, Seconds run_time, Bytes memory_per_core = 0, double rank = 0,
              Seconds spare_time = 0, int count = 1) {
    if (!is_up(home)) return;
    const Quarry quarry{++last_hunt_, grant, memory_per_core, true, {}, rank, nullptr, run_time + spare_time};
    jobs_[quarry.hunt] = {quarry, home, run_time, {}, count};
    nodes[home].hunter(quarry);
    while (--count > 0) nodes[home].add_job(quarry.hunt);
  }

  /// Its hunters and jobs die with it.
  void crash(NodeId node) {
    if (!is_up(node)) return;
    machines_[node].up = false;
    machines_[node].has_failed = true;
    nodes[node].crash();
    for (const NodeId neighbour : neighbours[node]) nodes[neighbour].set_link(node, false);
    std::erase_if(jobs_, [&](const auto& job) { return job.second.home == node && job.second.parts.empty(); });
    std::vector<HuntId> stopped;
    for (const auto& [hunt, job] : jobs_) {
      if (std::ranges::count(job.parts, node, &Part::node) > 0) stopped.push_back(hunt);
    }
    for (const HuntId hunt : stopped) end(hunt);
  }

  void repair(NodeId node) {
    if (is_up(node)) return;
    machines_[node].up = true;
    nodes[node].reboot();
    for (const NodeId neighbour : neighbours[node]) {
      if (!is_up(neighbour) || !can_reach(node, neighbour)) continue;
      nodes[neighbour].set_link(node, true);
      nodes[node].set_link(neighbour, true);
    }
  }

  /// Bit n of `sides` is node n's side. 0 heals the network.
  void split(unsigned sides) {
    for (NodeId id = 0; id < std::ssize(nodes); ++id) {
      machines_[id].side = static_cast<int>(sides >> id & 1U);
      machines_[id].has_failed = true;
    }
    for (NodeId id = 0; id < std::ssize(nodes); ++id) {
      if (!is_up(id)) continue;
      for (const NodeId other : neighbours[id]) nodes[id].set_link(other, is_up(other) && can_reach(id, other));
      nodes[id].follow_routes();
    }
  }

  void run_until(Seconds limit) {
    while (next_time() <= limit) {
      now_ = next_time();
      if (now_ == agenda_.next_time()) {
        agenda_.pop([&](const Message& message) { deliver(message); }, [&](NodeId node) { nodes[node].tick(); });
      } else {
        script_.extract(script_.begin()).mapped()();
      }
    }
    now_ = limit;
  }

  /// When the next message arrives, or the next node wakes.
  Seconds next_time() const { return std::min(agenda_.next_time(), script_.empty() ? kNever : script_.begin()->first); }
  std::size_t open_jobs() const { return jobs_.size(); }

  static constexpr Seconds kLatency = 0.001;
  Neighbourhood neighbours;
  std::vector<Node> nodes;
  Faults faults;
  std::vector<Kind> sent;
  std::vector<std::pair<HuntId, Seconds>> launches;
  std::string violation;  ///< The first.

 private:
  struct Job {
    Quarry quarry;
    NodeId home;
    Seconds run_time;
    std::vector<Part> parts;
    int count;
    bool has_launched_any = false;  ///< Then a statement that was under way may be out of date.
  };
  struct Books {
    bool up = true;
    bool has_failed = false;  ///< Or been cut off.
    int side = 0;
    int cores = 0;
    Bytes memory = 0;
  };

  bool is_up(NodeId node) const { return machines_[node].up; }
  const NodeClass& hardware_of(NodeId node) const { return hardware_.classes()[hardware_.class_of_node(node)]; }

  void expect(bool holds, const char* what) {
    if (!holds && violation.empty()) violation = what;
  }

  void deliver(const Message& message) {
    if (!is_up(message.to)) return;
    nodes[message.to].receive(message);
    if (!message.is_about_a_hunt()) return;
    int reserved = 0;
    for (HuntId hunt = 1; hunt <= last_hunt_; ++hunt) reserved += nodes[message.to].ledger().reserved_for(hunt);
    expect(reserved <= hardware_of(message.to).cores, "a core is reserved twice");
  }

  void book(const Job& job, Part part, int sign) {
    Books& books = machines_[part.node];
    books.cores += sign * part.cores;
    books.memory += sign * part.cores * job.quarry.memory_per_core;
    expect(books.cores <= hardware_of(part.node).cores, "a core is reserved twice");
    expect(books.memory <= hardware_of(part.node).memory.value_or(books.memory), "memory is reserved twice");
  }

  void end(HuntId hunt) {
    auto entry = jobs_.extract(hunt);
    if (!entry) return;
    const Job& job = entry.mapped();
    for (const Part& part : job.parts) {
      book(job, part, -1);
      nodes[part.node].vacate(hunt);
    }
    if (is_up(job.home)) nodes[job.home].free_node(hunt, job.parts);
  }

  const Cluster& hardware_;
  Random random_;
  Seconds now_ = 0;
  Agenda agenda_;
  std::multimap<Seconds, std::function<void()>> script_;
  std::vector<Books> machines_;
  std::map<HuntId, Job> jobs_;
  HuntId last_hunt_ = 0;
};

}  // namespace egret::gradient
