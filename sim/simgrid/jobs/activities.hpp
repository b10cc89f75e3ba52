#pragma once

#include <unordered_map>

#include "models/replay/extension.hpp"
#include "sim/simgrid/event_loop.hpp"

namespace egret {

/// Makes the activities that SimGrid carries out for jobs, and counts the bytes that parallel tasks put on each link.
class Activities final : public Extension {
 public:
  explicit Activities(EventLoop& loop) : loop_(loop), platform_(loop.hosts().platform()) {}

  Hosts& hosts() const { return loop_.hosts(); }
  std::shared_ptr<Activity> computation(NodeId node, int cores, double flops_per_core);
  std::shared_ptr<Activity> transfer(NodeId from, NodeId to, double bytes);
  std::shared_ptr<Activity> task(ParallelTask task);

  /// links.csv, if any task sent anything.
  void report(Outcome& outcome) override;
  bool amends_jobs() const override { return false; }

 private:
  class InLoop;
  class Computation;
  class Transfer;
  class Task;

  EventLoop& loop_;
  Platform& platform_;
  std::unordered_map<const simgrid::s4u::Link*, double> carried_;  ///< Bytes.
};

}  // namespace egret
