#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "models/core/job.hpp"

namespace egret {

/// Simulated time, and the timers that are still to fire.
class Clock {
 public:
  using Callback = std::function<void()>;

  explicit Clock(Seconds now) : now_(now) {}

  Seconds now() const { return now_; }
  Seconds next_timer() const { return timers_.empty() ? kNever : timers_.front().time; }

  /// Timers of one instant fire in the order in which they were set.
  void at(Seconds time, Callback callback) {
    if (time == kNever) return;
    timers_.push_back({std::max(time, now_), timers_set_++, std::move(callback)});
    std::push_heap(timers_.begin(), timers_.end());
  }

  /// No timer may lie before `time`. An earlier time than now changes nothing.
  void move_to(Seconds time) { now_ = std::max(now_, time); }

  void fire_due_timers() {
    while (next_timer() <= now_) {
      std::pop_heap(timers_.begin(), timers_.end());
      const Callback callback = std::move(timers_.back().callback);
      timers_.pop_back();
      callback();
    }
  }

 private:
  struct Timer {
    Seconds time;
    std::uint64_t order;
    Callback callback;

    bool operator<(const Timer& other) const { return time != other.time ? time > other.time : order > other.order; }
  };

  Seconds now_;
  std::vector<Timer> timers_;  ///< A heap.
  std::uint64_t timers_set_ = 0;
};

}  // namespace egret
