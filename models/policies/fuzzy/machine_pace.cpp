#include "models/policies/fuzzy/machine_pace.hpp"

#include <algorithm>
#include <cmath>

namespace egret {
namespace {

constexpr Seconds kHour = 3600;

}  // namespace

void MachinePace::on_start(const RunningJob& job, Seconds estimate) {
  if (job.slot >= estimates_.size()) estimates_.resize(job.slot + 1);
  estimates_[job.slot] = estimate;
  add(*job.request, estimate, 1);
}

void MachinePace::on_finish(const RunningJob& job, Seconds run_time) {
  add(*job.request, estimates_[job.slot], -1);
  add(*job.request, run_time, 1);
}

void MachinePace::add(const JobRequest& job, Seconds run_time, int sign) {
  const double area = sign * job.cores * run_time;
  area_ += area;
  area_times_run_time_ += area * run_time;

  const double number = std::floor(job.submit / kHour);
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

}  // namespace egret
