#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "models/replay/outcome.hpp"

namespace egret {

using LinkNames = std::set<std::string>;

/// A computation or a transfer whose time depends on what else goes on.
class Activity {
 public:
  virtual ~Activity() = default;

  /// Begins this share of the whole. `done` is called later, and not after stop().
  virtual void start(double share, std::function<void()> done) = 0;
  /// Ends it, done or not. Returns the part of that share which is left.
  virtual double stop() = 0;
  virtual bool crosses(const LinkNames& /*links*/) const { return false; }

  double watts = 0;   ///< What its nodes draw above idle while it advances,
  double joules = 0;  ///< and for the whole of it on top of that.
};

/// A wait, or activities that go on side by side.
struct Step {
  Seconds work = 0;  ///< Its part of the script's.
  Seconds delay = 0;
  /// How long a delay takes if it begins now. Empty: as long as it says.
  std::function<Seconds(Seconds)> slowed{};
  std::vector<std::shared_ptr<Activity>> activities{};
  bool fetches_inputs = false;  ///< It is no work, and each attempt does it again.
};

/// What an attempt does on its cores, for a job that does not simply take its logged time.
struct Script {
  /// Seconds at the reference speed, on a machine where nothing else goes on. Checkpoints fall by this.
  Seconds work = 0;
  /// Gives the next step, or nothing after the last.
  std::function<std::optional<Step>()> next{};
  bool is_killed_at_limit = true;  ///< Otherwise its limit is only an estimate.
  bool counts_joules = false;      ///< Its activities tell what it draws. Otherwise all of its cores are busy.
  JobState end = JobState::kCompleted;

  static Script of(std::vector<Step> steps);
};

}  // namespace egret
