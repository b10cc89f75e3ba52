#include "models/planner/profile.hpp"

#include <algorithm>

namespace egret {

std::size_t Profile::step_at(Seconds time) const {
  if (steps_.size() == 1 || time < steps_[1].time) return 0;
  return std::ranges::upper_bound(steps_, time, {}, &Step::time) - steps_.begin() - 1;
}

std::size_t Profile::split_at(Seconds time) {
  const std::size_t step = step_at(time);
  if (steps_[step].time == time) return step;
  steps_.insert(steps_.begin() + step + 1, {time, steps_[step].free});
  return step + 1;
}

void Profile::add(Seconds begin, Seconds end, std::int64_t amount) {
  if (end <= begin) return;
  const std::size_t first = split_at(begin);
  const std::size_t last = split_at(end);
  for (std::size_t step = first; step < last; ++step) steps_[step].free += amount;
  for (const std::size_t step : {last, first}) {
    if (steps_[step].free == steps_[step - 1].free) steps_.erase(steps_.begin() + step);
  }
}

void Profile::add_until(Seconds end, std::int64_t amount) {
  const std::size_t last = split_at(end);
  for (std::size_t step = 0; step < last; ++step) steps_[step].free += amount;
  if (steps_[last].free == steps_[last - 1].free) steps_.erase(steps_.begin() + last);
}

void Profile::append(Seconds time, std::int64_t amount) {
  if (steps_.back().time < time) steps_.push_back({time, steps_.back().free});
  steps_.back().free += amount;
}

void Profile::forget_before(Seconds time) {
  steps_.erase(steps_.begin(), steps_.begin() + step_at(time));
  steps_.front().time = -kNever;
}

Seconds Profile::earliest(std::int64_t amount, Seconds duration, Seconds from, Seconds held_from, Seconds latest,
                          const TimeGrid& grid) const {
  const Step* const end = steps_.data() + steps_.size();
  const Step* step = &steps_[step_at(from)];
  const Seconds give_up = std::min(held_from, latest);
  while (true) {
    while (step != end && step->free < amount && step->time <= give_up) ++step;
    const Seconds start = step == end ? kNever : std::max(step->time, from);
    if (start >= held_from) return held_from;
    if (start > latest) return kNever;
    const Seconds until = std::min(grid.after(start, duration), held_from);
    while (step != end && step->free >= amount && step->time < until) ++step;
    if (step == end || step->time >= until) return start;
  }
}

std::int64_t Profile::least(Seconds begin, Seconds end) const {
  std::size_t step = step_at(begin);
  std::int64_t least = steps_[step].free;
  for (++step; step < steps_.size() && steps_[step].time < end; ++step) least = std::min(least, steps_[step].free);
  return least;
}

Seconds Profile::next_rise(Seconds time) const {
  for (std::size_t step = step_at(time) + 1; step < steps_.size(); ++step) {
    if (steps_[step].free > steps_[step - 1].free) return steps_[step].time;
  }
  return kNever;
}

}  // namespace egret
