#pragma once

#include <algorithm>
#include <array>

#include "models/planner/profile.hpp"

namespace egret {

/// How far some recent searches of one Profile went without a fit. A job that needs as much, for as long, can begin its
/// own search there, so that a deep queue does not go over the same full stretch again and again.
class FailedSearches {
 public:
  /// No fit begins from `from` until the time that this returns.
  Seconds skip(std::int64_t amount, Seconds duration, Seconds from) const {
    Seconds until = from;
    for (const Search& one : searches_) {
      const bool holds = (one.amount <= amount) & (one.duration <= duration) & (one.from <= from);
      until = std::max(until, holds ? one.until : from);
    }
    return until;
  }

  void note(std::int64_t amount, Seconds duration, Seconds from, Seconds until) {
    auto* place = std::ranges::find_if(
        searches_, [&](const Search& one) { return one.amount == amount && one.duration == duration; });
    if (place == searches_.end()) place = &searches_[oldest_++ % searches_.size()];
    *place = {amount, duration, from, until};
  }

  /// More has become free from this time on.
  void on_gain(Seconds time) {
    constexpr Seconds kRounding = 1;
    for (Search& one : searches_) one.until = std::min(one.until, time - one.duration - kRounding);
  }

 private:
  struct Search {
    std::int64_t amount = 0;
    Seconds duration = 0;
    Seconds from = 0;
    Seconds until = -kNever;
  };

  std::array<Search, 4> searches_;
  std::size_t oldest_ = 0;
};

}  // namespace egret
