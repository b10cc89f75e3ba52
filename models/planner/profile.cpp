#include "models/planner/profile.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>

#include "models/core/containers.hpp"

namespace egret {
namespace {

using FewWaves = boost::container::small_vector<Wave, 32>;

/// The jobs of `one` less those of `other`, start by start. Most of them cancel out.
FewWaves difference(std::span<const Wave> one, std::span<const Wave> other) {
  FewWaves changes;
  for (auto own = one.begin(), others = other.begin(); own != one.end() || others != other.end();) {
    Wave change = own != one.end() && (others == other.end() || own->start <= others->start) ? *own : *others;
    change.jobs = 0;
    for (; own != one.end() && own->start == change.start; ++own) change.jobs += own->jobs;
    for (; others != other.end() && others->start == change.start; ++others) change.jobs -= others->jobs;
    if (change.jobs != 0) changes.push_back(change);
  }
  return changes;
}

}  // namespace

std::size_t Profile::step_at(Seconds time) const {
  if (steps_.size() == 1 || time < steps_[1].time) return 0;
  return first_not(steps_, [&](const Step& step) { return step.time <= time; }) - steps_.begin() - 1;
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
  if (from >= held_from) return held_from;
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

Seconds Profile::free_since(std::int64_t amount, Seconds time) const {
  auto step = first_not(steps_, [&](const Step& one) { return one.time < time; });
  while (step != steps_.begin() && step[-1].free >= amount) time = (--step)->time;
  return time;
}

Seconds Profile::move_up(std::vector<Wave>& waves, std::int64_t amount, Seconds duration, Seconds from,
                         const TimeGrid& grid) {
  const auto moving = std::ranges::lower_bound(waves, from, {}, &Wave::start);
  const std::vector<Wave> moved = earliest_waves({moving, waves.end()}, amount, duration, from, grid);
  if (const FewWaves changes = difference({moving, waves.end()}, moved); !changes.empty())
    add({changes.data(), changes.size()}, amount);
  const Seconds gain = moved.empty() ? from : std::max(moving->start, moved[0].end);
  waves.erase(moving, waves.end());
  waves.insert(waves.end(), moved.begin(), moved.end());
  return gain;
}

// A job can move into a stretch with room that is long enough, or that reaches its own start.
Seconds Profile::first_gain(std::span<const Wave> waves, std::int64_t amount, Seconds duration, Seconds from,
                            const TimeGrid& grid) const {
  if (from >= waves.back().start) return kNever;
  const Step* const end = steps_.data() + step_at(waves.back().start) + 1;
  auto next = waves.begin();
  for (const Step* step = &steps_[step_at(from)]; step < end;) {
    step = std::find_if(step, end, [&](const Step& one) { return one.free >= amount; });
    if (step == end) break;
    const Seconds start = std::max(step->time, from);
    next = std::ranges::upper_bound(next, waves.end(), start, {}, &Wave::start);
    if (next == waves.end()) break;
    const Seconds until = std::min(grid.after(start, duration), next->start);
    while (step != end && step->free >= amount && step->time < until) ++step;
    if (step == end || step->time >= until) return start;
  }
  return kNever;
}

// It starts all that fit at each moment. Where less is free later on, it takes back those that it started last.
std::vector<Wave> Profile::earliest_waves(std::span<const Wave> held, std::int64_t amount, Seconds duration,
                                          Seconds from, const TimeGrid& grid) const {
  std::int64_t jobs = 0;
  for (const Wave& wave : held) jobs += wave.jobs;
  std::vector<Wave> waves;
  waves.reserve(2 * held.size());
  auto starting = held.begin();
  auto ending = held.begin();
  std::int64_t own = 0;  // What they hold at that time.
  std::size_t ended = 0;
  std::int64_t running = 0;
  std::size_t step = step_at(from);
  for (Seconds time = from; (jobs > 0 || running > 0) && time < kNever;) {
    for (; starting != held.end() && starting->start <= time; ++starting) own += amount * starting->jobs;
    for (; ending != held.end() && ending->end <= time; ++ending) own -= amount * ending->jobs;
    const std::int64_t free = steps_[step].free + own;
    while (running > 0 && running * amount > free) {
      const std::int64_t surplus = std::min(waves.back().jobs, running - std::max<std::int64_t>(free, 0) / amount);
      running -= surplus;
      jobs += surplus;
      waves.back().jobs -= surplus;
      if (waves.back().jobs == 0) waves.pop_back();
    }
    if (jobs > 0 && (running + 1) * amount <= free) {
      const std::int64_t more = std::min(jobs, free / amount - running);
      waves.push_back({time, grid.after(time, duration), more});
      running += more;
      jobs -= more;
    }
    // Nothing happens before the next of these times while the room stays between the two amounts.
    const Seconds next =
        std::min({ended < waves.size() ? waves[ended].end : kNever, starting != held.end() ? starting->start : kNever,
                  ending != held.end() ? ending->end : kNever});
    const std::int64_t least = running > 0 ? running * amount - own : std::numeric_limits<std::int64_t>::min();
    const std::int64_t enough = jobs > 0 ? (running + 1) * amount - own : std::numeric_limits<std::int64_t>::max();
    const auto is_dull = [&](const Step& one) { return one.time < next && one.free >= least && one.free < enough; };
    while (step + 1 < steps_.size() && is_dull(steps_[step + 1])) ++step;
    const Seconds next_step = step + 1 < steps_.size() ? steps_[step + 1].time : kNever;
    time = std::min(next_step, next);
    if (time == next_step) ++step;
    for (; ended < waves.size() && waves[ended].end == time; ++ended) running -= waves[ended].jobs;
  }
  return waves;
}

void Profile::add(std::span<const Wave> waves, std::int64_t amount) {
  const auto first = steps_.begin() + static_cast<std::ptrdiff_t>(step_at(std::nextafter(waves[0].start, -kNever)));
  thread_local std::vector<Step> room;  // It spares an allocation.
  room.resize(std::max<std::size_t>(room.size(), steps_.end() - first + 2 * waves.size() + 1));
  Step* last = room.data();
  *last = *first;
  auto step = first + 1;
  std::int64_t added = 0;
  for (auto starting = waves.begin(), ending = waves.begin(); ending != waves.end();) {
    const Seconds time = std::min(starting != waves.end() ? starting->start : kNever, ending->end);
    for (; step != steps_.end() && step->time < time; ++step) *++last = {step->time, step->free + added};
    step += step != steps_.end() && step->time == time ? 1 : 0;
    for (; starting != waves.end() && starting->start == time; ++starting) added += amount * starting->jobs;
    for (; ending != waves.end() && ending->end == time; ++ending) added -= amount * ending->jobs;
    last[1] = {time, step[-1].free + added};
    last += last[1].free != last->free ? 1 : 0;
  }
  const std::span merged(room.data(), last + 1);
  const auto common = std::min(step - first, std::ssize(merged));
  std::copy_n(merged.begin(), common, first);
  steps_.insert(steps_.erase(first + common, step), merged.begin() + common, merged.end());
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
