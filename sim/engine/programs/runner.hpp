#pragma once

#include <unordered_map>
#include <vector>

#include "models/program/program.hpp"
#include "sim/engine/event_loop.hpp"

namespace egret {

/// Runs subprograms as SimGrid activities, in four phases: the inputs arrive, the serial work runs on one core, the
/// parallel work on all, and each node sends its `communication` to the next.
class SubprogramRunner {
 public:
  struct Source {
    NodeId node;
    double bytes;
  };
  struct Account {
    Seconds input_time = 0;    ///< Spent waiting for the inputs.
    double active_joules = 0;  ///< On top of the nodes' idle power.
  };
  using Done = std::function<void(const Account&)>;

  /// Without `uses_network`, data moves in no time.
  SubprogramRunner(EventLoop& loop, const Cluster& cluster, bool uses_network)
      : loop_(loop), cluster_(cluster), uses_network_(uses_network) {}

  /// `done` is called from an EventLoop callback.
  void start(JobId job, program::Subprogram subprogram, std::span<const CoreRange> cores,
             std::span<const Source> sources, Done done);
  Account abort(JobId job);

 private:
  enum class Phase { kInputs, kSerial, kParallel, kExchange };
  struct Holding {
    NodeId node;
    int cores;
  };
  struct Flight {
    EventLoop::ActivityId activity;
    double active_watts;  ///< 0 once it has landed.
  };
  struct Run {
    JobId job = 0;
    program::Subprogram subprogram;
    Done done;
    std::vector<Holding> holdings{};
    int cores = 0;
    Phase phase = Phase::kInputs;
    Seconds phase_start = 0;
    std::vector<Flight> flights{};  ///< Of this phase.
    std::size_t landed = 0;
    Account account{};
  };

  EventLoop::Callback on_landing(Run& run);
  void send(Run& run, NodeId from, NodeId to, double bytes);
  void compute(Run& run, Holding holding, double flops_per_core);
  void next_phase(Run& run);
  void launch(Run& run);
  const NodeClass& class_of(NodeId node) const { return cluster_.classes()[cluster_.class_of_node(node)]; }

  EventLoop& loop_;
  const Cluster& cluster_;
  bool uses_network_;
  std::unordered_map<JobId, Run> runs_;
};

}  // namespace egret
