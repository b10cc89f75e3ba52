#include "models/policies/fuzzy/machine_pace.hpp"

#include <algorithm>
#include <cmath>

namespace egret {

void MachinePace::on_start(const RunningJob& job, double width, Seconds estimate) {
  if (job.slot >= started_.size()) started_.resize(job.slot + 1);
  origin_ = origin_.value_or(job.asked->submit);
  // No job that long can have ended yet, so estimates have been learnt from short ones alone.
  if (job.asked->limit > job.start - *origin_ && job.asked->limit < kYear)
    estimate = std::max(estimate, job.asked->limit);
  started_[job.slot] = {width, estimate};
  add(*job.asked, width, estimate);
}

void MachinePace::on_finish(const RunningJob& job, Seconds run_time) {
  const auto [width, estimate] = started_[job.slot];
  add(*job.asked, -width, estimate);
  add(*job.asked, width, run_time);
}

void MachinePace::add(const JobRequest& job, double width, Seconds run_time) {
  const double area = width * run_time;
  area_ += area;
  area_times_run_time_ += area * run_time;
  area_times_width_ += area * std::abs(width);

  const double number = std::floor((job.submit - *origin_) / kHour);
  auto hour = hours_.end();  // Most jobs were submitted lately.
  while (hour != hours_.begin() && hour[-1].number >= number) --hour;
  if (hour == hours_.end() || hour->number > number) hour = hours_.insert(hour, {.number = number});
  hour->work += area / cores_;
  first_outdated_ = std::min<std::size_t>(first_outdated_, hour - hours_.begin());
}

Seconds MachinePace::time_scale() const { return area_ >= 1 ? std::max(area_times_run_time_ / area_, 1.0) : kHour; }

Seconds MachinePace::longest_backlog(Seconds now) {
  if (now < next_update_ || hours_.empty()) return longest_backlog_;
  next_update_ = now + kHour;
  for (; first_outdated_ < hours_.size(); ++first_outdated_) {
    Hour& hour = hours_[first_outdated_];
    const Hour before = first_outdated_ > 0 ? hours_[first_outdated_ - 1] : Hour{.number = hour.number - 1};
    const Seconds inherited = std::max(0.0, before.backlog - (hour.number - before.number - 1) * kHour);
    hour.backlog = std::max(0.0, inherited + hour.work - kHour);
    hour.longest_backlog = std::max(before.longest_backlog, hour.backlog);
  }
  return longest_backlog_ = hours_.back().longest_backlog;
}

void PoolPaces::update(Seconds now) {
  while (paces_.size() < pools_.size()) {
    const Pace fresh{MachinePace(pools_[paces_.size()].cores)};
    paces_.push_back({fresh, fresh, fresh});
  }
  for (auto& of_pool : paces_) {
    for (Pace& pace : of_pool) {
      if (&pace != of_pool.data() && pace.measure.work() <= 0) continue;
      pace.time_scale = pace.measure.time_scale();
      pace.longest_backlog = pace.measure.longest_backlog(now);
      pace.usual_share = pace.measure.usual_share();
    }
  }
}

void PoolPaces::on_start(const RunningJob& job, Seconds estimate) {
  const Pool& pool = pools_.of(*job.asked);
  const auto widths = pool.widths_of(*job.asked);
  for (std::size_t resource = 0; resource < widths.size(); ++resource) {
    if (widths[resource] > 0) paces_[pool.first_alike][resource].measure.on_start(job, widths[resource], estimate);
  }
}

void PoolPaces::on_finish(const RunningJob& job, Seconds run_time) {
  const Pool& pool = pools_.of(*job.asked);
  const auto widths = pool.widths_of(*job.asked);
  for (std::size_t resource = 0; resource < widths.size(); ++resource) {
    if (widths[resource] > 0) paces_[pool.first_alike][resource].measure.on_finish(job, run_time);
  }
}

std::size_t PoolPaces::most_used_by(const JobRequest& job) const {
  const Pool& pool = pools_.of(job);
  if (pool.first_alike >= paces_.size()) return 0;
  const auto widths = pool.widths_of(job);
  const auto& paces = paces_[pool.first_alike];
  std::size_t most = 0;
  for (std::size_t other = 1; other < widths.size(); ++other) {
    const bool is_measured = widths[other] > 0 && paces[other].time_scale > 0;
    if (is_measured && paces[other].measure.work() > paces[most].measure.work()) most = other;
  }
  return most;
}

}  // namespace egret
