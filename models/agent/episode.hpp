#pragma once

#include <boost/coroutine2/coroutine.hpp>

#include "models/agent/questions.hpp"
#include "models/replay/replay.hpp"

namespace egret::agent {

/// Runs a replay, and stops wherever its agent is to choose.
class Episode {
 public:
  /// What has built up since the last call of take_costs(). Over an episode, each adds up to the sum over its jobs.
  struct Costs {
    double slowdown = 0;  ///< Bounded, and known only when a job ends.
    Seconds wait = 0;
    Seconds turnaround = 0;
  };

  /// For the replay's policy.
  Chooser chooser();
  /// Runs to the first choice. The replay must outlive the episode.
  void begin(Replay& replay);
  /// It has no jobs once every one is done.
  const Choice& choice() const { return choice_; }
  /// Answers it, and runs to the next choice.
  void pick(std::size_t position);
  Costs take_costs();

 private:
  class Meter;
  using Coroutine = boost::coroutines2::coroutine<void>;

  Meter* meter_ = nullptr;
  Choice choice_;
  std::size_t picked_ = 0;
  Coroutine::push_type* pause_ = nullptr;
  std::optional<Coroutine::pull_type> run_;  ///< It stands still in the middle of a pass.
};

}  // namespace egret::agent
