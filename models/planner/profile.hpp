#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/core/time_grid.hpp"

namespace egret {

/// Like jobs that are to start together.
struct Wave {
  Seconds start;
  Seconds end;
  std::int64_t jobs;
};

/// How much of one resource is free over time: a step function on half-open intervals.
class Profile {
 public:
  struct Step {
    Seconds time;
    std::int64_t free;  ///< From `time` to the next step's.
  };

  explicit Profile(std::int64_t free = 0) { reset(free); }

  void reset(std::int64_t free) { steps_.assign(1, {-kNever, free}); }
  void add(Seconds begin, Seconds end, std::int64_t amount);
  /// Adds `amount` at all times before `end`.
  void add_until(Seconds end, std::int64_t amount);
  /// Adds `amount` from `time` on. No step may lie after `time`.
  void append(Seconds time, std::int64_t amount);
  void forget_before(Seconds time);

  /// The earliest time at or after `from` from which `amount` is free for `duration`, or kNever. The search ends at
  /// `held_from`, where the caller already holds the amount for that long, and gives up after `latest`.
  Seconds earliest(std::int64_t amount, Seconds duration, Seconds from, Seconds held_from = kNever,
                   Seconds latest = kNever, const TimeGrid& grid = TimeGrid()) const;
  /// The jobs of the waves, which ascend, each hold `amount`. They give that up, and take their earliest fits at or
  /// after `from`, one after another. It costs one sweep however many they are. `from` is their first_gain().
  /// Returns a time before which no more has become free.
  Seconds move_up(std::vector<Wave>& waves, std::int64_t amount, Seconds duration, Seconds from, const TimeGrid& grid);
  /// The earliest time to which any of their jobs could move, or kNever.
  Seconds first_gain(std::span<const Wave> waves, std::int64_t amount, Seconds duration, Seconds from,
                     const TimeGrid& grid) const;
  /// Since when `amount` has been free without a break, just before `time`. That time itself if it is not.
  Seconds free_since(std::int64_t amount, Seconds time) const;
  /// The least that is free in [begin, end).
  std::int64_t least(Seconds begin, Seconds end) const;
  /// The step that holds at `time`, and the later ones.
  std::span<const Step> steps_from(Seconds time) const { return std::span(steps_).subspan(step_at(time)); }
  /// The first time after `time` at which more becomes free, or kNever.
  Seconds next_rise(Seconds time) const;

 private:
  std::size_t step_at(Seconds time) const;
  std::size_t split_at(Seconds time);
  /// Adds `amount` for each job of the waves, while it runs.
  void add(std::span<const Wave> waves, std::int64_t amount);
  /// Where their jobs would start if they gave up what they hold. None starts before `from`.
  std::vector<Wave> earliest_waves(std::span<const Wave> held, std::int64_t amount, Seconds duration, Seconds from,
                                   const TimeGrid& grid) const;

  std::vector<Step> steps_;
};

}  // namespace egret
