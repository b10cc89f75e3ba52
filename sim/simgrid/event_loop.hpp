#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "models/core/cluster.hpp"
#include "models/replay/clock.hpp"
#include "sim/simgrid/parallel_task.hpp"

namespace egret {

/// The bridge between a Clock and SimGrid: it moves the clock, and runs the activities that the scheduler actor waits
/// for.
///
/// SimGrid's own clock starts at 0 when the bridge is made. While no activity is in flight nothing in SimGrid can
/// happen, so its clock is brought up to date only when an activity starts and when the actor ends.
class EventLoop {
 public:
  using Callback = std::function<void()>;
  using ActivityId = std::uint64_t;

  EventLoop(Hosts& hosts, Clock& clock);
  ~EventLoop();

  /// Runs `body` as a SimGrid actor, once. What it throws is thrown again from here.
  void run_actor(const Callback& body);

  Hosts& hosts() const;
  Seconds now() const { return clock_.now(); }
  /// Timers of one instant fire in the order in which they were set. May be called before run_actor().
  void at(Seconds time, Callback callback) { clock_.at(time, std::move(callback)); }
  /// Moves to the earliest of `deadline`, the next timer and the next activity's end, and runs the callbacks that are
  /// due then. False if there is none of the three.
  bool advance(Seconds deadline);

  /// Sends bytes through SimGrid's network model, on the usual route or over the links of a detour. Within one node it
  /// takes no time. Needs Hosts::build().
  ActivityId transfer(NodeId from, NodeId to, double bytes, Callback done, std::span<const int> detour = {});
  /// Computes on some of a node's cores in SimGrid. Needs Hosts::build().
  ActivityId compute(NodeId node, int cores, double flops_per_core, Callback done);
  /// Needs a platform that runs tasks, and Hosts::build().
  ActivityId run_task(ParallelTask task, Callback done);
  /// 0 once it has ended.
  double share_left(ActivityId activity) const;
  /// Stops an activity. Its callback is not run. One that has ended is left alone.
  void cancel(ActivityId activity);

 private:
  bool await_activities(Seconds target);
  ActivityId request(NodeId from, std::optional<NodeId> to, int cores, double amount, Callback done);

  struct State;
  std::unique_ptr<State> state_;
  Clock& clock_;
};

}  // namespace egret
