#include "models/core/series.hpp"

#include <algorithm>
#include <cmath>

namespace egret {

Series::Series(std::vector<Step> steps, Seconds period) : steps_(std::move(steps)), period_(period), integrals_{0} {
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    const Seconds end = step + 1 < steps_.size() ? steps_[step + 1].time : steps_.front().time + period_;
    integrals_.push_back(end < kNever ? integrals_.back() + steps_[step].value * (end - steps_[step].time) : 0);
  }
}

Series::Place Series::locate(Seconds time) const {
  const double rounds = period_ < kNever ? std::floor((time - steps_.front().time) / period_) : 0;
  const Seconds within = rounds == 0 ? time : time - rounds * period_;
  const auto later = std::ranges::upper_bound(steps_.begin() + 1, steps_.end(), within, {}, &Step::time);
  return {rounds, within, static_cast<std::size_t>(later - steps_.begin() - 1)};
}

Seconds Series::next_step(Seconds time) const {
  const Place place = locate(time);
  const Seconds next = place.step + 1 < steps_.size() ? steps_[place.step + 1].time : steps_.front().time + period_;
  return std::max(place.rounds == 0 ? next : next + place.rounds * period_, std::nextafter(time, kNever));
}

double Series::integral_to(Seconds time) const {
  const auto [rounds, within, step] = locate(time);
  return rounds * integrals_.back() + integrals_[step] + steps_[step].value * (within - steps_[step].time);
}

}  // namespace egret
