#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "models/power/meter.hpp"

namespace egret::power {

/// Which nodes sleep. One falls asleep at once, and draws its idle power while it wakes.
class Sleep {
 public:
  /// Is told before a node falls asleep, and when one has woken.
  using Listener = std::function<void(NodeId node, bool is_awake)>;

  /// `delays` has for each class how long a node is idle before it sleeps, or kNever. `meter` may be null.
  Sleep(Replay& replay, Meter* meter, const std::vector<Seconds>& delays);

  void listen(Listener listener) { listeners_.push_back(std::move(listener)); }
  bool is_asleep(NodeId node) const { return ready_at_[node] == kNever; }
  bool is_waking(NodeId node) const { return !is_asleep(node) && ready_at_[node] > replay_.now(); }
  /// It is up, and holds no job.
  bool is_vacant(NodeId node) const { return held_[node] == 0; }
  std::int64_t wakes() const { return wakes_; }

  // The nodes of a job, from before the machine takes its cores until after it has released them.
  void take(std::span<const CoreRange> held);
  /// Returns the time at which all are awake.
  Seconds wake(std::span<const CoreRange> held);
  /// For a job that has not begun: those in the classes that are marked, which it must not share.
  void put_to_sleep(const RunningJob& job, const std::vector<bool>& classes);
  void release(std::span<const CoreRange> held, bool were_woken);
  void on_node_change(NodeId node, bool up);
  /// Nodes fall asleep after an instant's pass, so a job that comes just in time finds them awake.
  void on_settled();

  /// Only a vacant node obeys.
  void put_to_sleep(NodeId node);
  /// Returns the time at which it is awake.
  Seconds wake(NodeId node);
  /// Wakes nodes of the class until so many cores are free on those that do not sleep. Returns the time at which they
  /// are awake.
  Seconds wake_cores(ClassId node_class, int cores);
  /// Puts idle nodes of the class to sleep before their time, the longest idle first, to save so many watts.
  void shed(ClassId node_class, double watts);
  /// While it is true, no node's time comes.
  void keep_awake(bool keeps) { keeps_awake_ = keeps; }

 private:
  /// The nodes [first, end) of one class.
  struct Nodes {
    ClassId node_class;
    NodeId first;
    NodeId end;
  };
  /// Some of these became idle then, and may be so still.
  struct Idle {
    Seconds since;
    NodeId first;
    NodeId end;
  };
  struct IdleQueue {
    Seconds delay;
    std::deque<Idle> entries{};
  };

  /// Calls visit(Nodes) for each longest stretch of the nodes that pass the test.
  template <class Test, class Visitor>
  static void for_each_stretch(Nodes nodes, Test test, Visitor visit);
  template <class Visitor>
  void for_each_range(std::span<const CoreRange> held, Visitor visit) const;
  void add_held(CoreRange cores, Nodes nodes, int sign);
  Nodes just(NodeId node) const { return {cluster_.class_of_node(node), node, node + 1}; }
  void note_idle(Nodes nodes);
  /// Of the first entry, at most so many. Returns how many fell asleep.
  int put_first_to_sleep(ClassId node_class, int most);
  void fall_asleep(Nodes nodes);
  void begin_waking(Nodes nodes);
  void count_asleep(Nodes nodes, int sign);

  Replay& replay_;
  const Cluster& cluster_;
  Meter* meter_;
  std::vector<Listener> listeners_;
  std::vector<IdleQueue> idle_;  ///< By class.
  // By node.
  std::vector<Seconds> ready_at_;  ///< kNever: asleep.
  std::vector<Seconds> idle_since_;
  std::vector<int> held_;           ///< Cores. One more while it is down.
  std::vector<bool> is_sleepless_;  ///< Empty if none is.
  std::int64_t wakes_ = 0;
  bool keeps_awake_ = false;
};

}  // namespace egret::power
