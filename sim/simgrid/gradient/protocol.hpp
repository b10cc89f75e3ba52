#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "models/gradient/node.hpp"
#include "models/policies/policy_context.hpp"
#include "models/power/sleep.hpp"
#include "sim/simgrid/gradient/recorder.hpp"
#include "sim/simgrid/gradient/transport.hpp"

namespace egret {

/// Wakes nodes for hunts, as a daemon would by wake-on-LAN: a sleeping node hears no message.
///
/// It wakes as many as the open hunts need, and all if a hunt then still takes too long, since sleeping nodes may cut
/// the others off. No node falls asleep while a hunt is open.
class Waker {
 public:
  Waker(Replay& replay, power::Sleep& sleep, Seconds patience);

  /// Returns when the hunt should begin.
  Seconds on_hunt(JobId job, const Grant& grant);
  void on_found(JobId job);

 private:
  struct Wanted {
    Grant grant;
    Seconds overdue_at;
  };

  Replay& replay_;
  power::Sleep& sleep_;
  Seconds patience_;
  std::map<JobId, Wanted> wanted_;
  std::vector<std::int64_t> cores_wanted_;  ///< By class.
};

/// Every node's state machine in the simulated world. The nodes are not actors: each is called when a message or its
/// own alarm reaches it.
class Protocol final : public Extension, public gradient::Environment, public Hunters, private Transport::Receiver {
 public:
  Protocol(World& world, EventLoop& loop, ProtocolOptions options);

  /// Starts the job once its cores are found. The hunter runs on `home`, or the next node that is up.
  void hunt_like(JobId job, const Allocation& allocation, NodeId home, double rank) override;
  void on_launch(std::function<void(const RunningJob&)> listener) override { on_launch_ = std::move(listener); }
  void release(JobId job) override;
  bool knows_light_node(NodeId id, ClassId node_class) const override {
    return nodes_[id].gm().status(node_class).proximity != gradient::kNoLightNode;
  }

  void on_node_change(NodeId node, bool up) override;
  void on_link_change(const std::string& link, bool up) override;
  void report(Outcome& outcome) override;

  Seconds now() const override { return loop_.now(); }
  void send(const gradient::Message& message) override;
  void wake_at(NodeId node, Seconds time) override { transport_.wake_at(node, time); }
  int draw(int count) override;
  double distance(NodeId from, NodeId to) override { return transport_.latency(from, to); }
  std::vector<gradient::Part> close_together(const std::vector<gradient::Part>& parts, int cores) override;
  bool is_open(NodeId node, gradient::HuntId hunt) const override;
  std::optional<NodeId> launch(gradient::HuntId hunt, std::span<const gradient::Part> parts) override;

 private:
  struct OpenHunt {
    JobId job;
    Allocation like;
    NodeId home;
    Seconds began;
    double rank;
  };
  struct LaunchedJob {
    gradient::HuntId hunt;
    NodeId home;
    std::vector<gradient::Part> parts;
  };

  void deliver(const gradient::Message& message) override;
  void ring(NodeId node) override {
    film_.add("tick", node, node);
    nodes_[node].tick();
  }

  void begin(OpenHunt hunt);
  std::optional<NodeId> next_up_node(NodeId from) const;
  gradient::Quarry quarry_of(const OpenHunt& hunt);
  std::vector<NodeShare> shares_on(const OpenHunt& hunt, std::span<const gradient::Part> parts) const;
  CoreSet take_cores(JobId job, std::span<const gradient::Part> parts);

  // protocol_world.cpp: what happens to the nodes from outside.
  void follow_background_loads();
  void follow_background_load(const BackgroundLoad& profile, std::size_t step, Seconds round_start);
  void follow_calendar();
  void follow_link_failures();
  void follow_sleep();
  void refresh_link(NodeId a, NodeId b);
  void watch_for_stall();

  World& world_;
  EventLoop& loop_;
  ProtocolOptions options_;
  Random random_;
  Transport transport_;
  Recorder recorder_;
  CompactChoice compact_;
  std::vector<gradient::Node> nodes_;
  Film film_{world_, options_, nodes_};
  std::vector<bool> is_up_;  ///< And awake.
  std::optional<Waker> waker_;
  std::vector<std::optional<JobId>> job_on_core_;
  std::map<const BackgroundLoad*, std::vector<NodeId>> loaded_nodes_;
  std::map<std::string, std::vector<std::pair<NodeId, NodeId>>> neighbours_across_;  ///< By link, if links fail.

  gradient::HuntId hunts_begun_ = 0;
  std::map<gradient::HuntId, OpenHunt> open_hunts_;
  std::vector<OpenHunt> homeless_hunts_;  ///< Every node is down.
  std::unordered_map<JobId, LaunchedJob> launched_;
  std::function<void(const RunningJob&)> on_launch_;
  Seconds last_progress_;
  bool is_watching_ = false;
  std::int64_t refusals_ = 0;
  std::int64_t restarts_ = 0;
};

}  // namespace egret
