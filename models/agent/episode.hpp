#pragma once

#include <optional>
#include <vector>

#include "models/replay/replay.hpp"

namespace egret::agent {

/// A replay that stops wherever an agent is to pick the next job. EASY's backfilling goes on around that job.
class Episode {
 public:
  /// What has built up since the last call of take_costs(). Over an episode, each adds up to the sum over its jobs.
  struct Costs {
    double slowdown = 0;  ///< Bounded, and known only when a job ends.
    Seconds wait = 0;
    Seconds turnaround = 0;
  };

  /// Runs to the first choice. The cluster must outlive it.
  Episode(Workload workload, const Cluster& cluster, std::size_t window);

  /// How many jobs there are to pick from. 0 once every job is done.
  std::size_t choices() const { return choices_; }
  const std::vector<float>& observation() const { return observation_; }
  /// Makes that job the head, and runs to the next choice.
  void pick(std::size_t position);
  Costs take_costs() { return std::exchange(costs_, {}); }

  const Workload& workload() const { return workload_; }
  const Outcome& outcome() const { return replay_.outcome(); }

 private:
  class Meter;

  void run_to_choice();

  Workload workload_;
  Replay replay_;
  std::optional<std::size_t> picked_;
  std::size_t choices_ = 0;
  std::vector<float> observation_;
  Costs costs_;
  int waiting_ = 0;
  int present_ = 0;  ///< Waiting or running.
};

}  // namespace egret::agent
