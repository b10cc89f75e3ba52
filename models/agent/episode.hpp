#pragma once

#include <boost/coroutine2/coroutine.hpp>

#include "models/policies/policy_context.hpp"
#include "models/replay/replay.hpp"

namespace egret::agent {

inline constexpr std::size_t kValuesPerJob = 6;
inline constexpr std::size_t kValuesOfMachine = 6;

constexpr std::size_t observation_size(std::size_t window) { return window * kValuesPerJob + kValuesOfMachine; }

/// What an agent sees when it picks among the oldest waiting jobs.
struct Choice {
  std::size_t count = 0;           ///< Of those jobs.
  std::vector<float> observation;  ///< Numbers in [0, 1], from requests alone. docs/python.md lists them.
};

/// Returns a position below the choice's count.
using Chooser = std::function<std::size_t(const Choice&)>;

/// EASY's backfilling around the jobs that an agent picks among the `window` oldest.
std::unique_ptr<Policy> make_policy(PolicyContext& context, std::size_t window, Chooser choose);

/// Runs a replay, and stops wherever its agent is to pick the next job.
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
  /// Makes that job the head, and runs to the next choice.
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
