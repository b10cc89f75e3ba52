#include "models/planner/expected_ends.hpp"

#include <algorithm>
#include <array>

#include "models/core/containers.hpp"

namespace egret {

Seconds corrected_estimate(Seconds first_estimate, int corrections, Seconds limit) {
  constexpr std::array<Seconds, 12> kMinutesAdded{0, 1, 5, 15, 30, 60, 120, 300, 600, 1200, 3000, 6000};
  if (corrections >= std::ssize(kMinutesAdded)) return limit;
  return std::min(first_estimate + 60 * kMinutesAdded[corrections], limit);
}

void ExpectedEnds::add(const RunningJob& job, Seconds estimate, bool is_firm) {
  if (job.slot >= watched_.size()) watched_.resize(job.slot + 1);
  expect(watched_[job.slot] = {.job = &job, .first_estimate = estimate, .is_firm = is_firm});
}

void ExpectedEnds::remove(const RunningJob& job) {
  add_release(watched_[job.slot], -1);
  watched_[job.slot].job = nullptr;
}

void ExpectedEnds::restart(const RunningJob& job) {
  ++revision_;
  remove(job);
  add(job, watched_[job.slot].first_estimate, watched_[job.slot].is_firm);
}

void ExpectedEnds::expect(Watched& watched) {
  const RunningJob& job = *watched.job;
  const Seconds estimate = corrected_estimate(watched.first_estimate, watched.corrections, job.request->limit);
  watched.end = cluster_.end_time(job.start, estimate, job.slowest_class);
  add_release(watched, 1);
  if (watched.end < job.deadline && !watched.is_firm) expiries_.emplace(watched.end, job.slot);
}

bool ExpectedEnds::correct(Seconds now) {
  bool corrected = false;
  while (!expiries_.empty() && expiries_.top().first <= now) {
    const auto [time, slot] = expiries_.top();
    expiries_.pop();
    Watched& watched = watched_[slot];
    if (watched.job == nullptr || watched.end != time || watched.is_firm) continue;
    add_release(watched, -1);
    ++watched.corrections;
    expect(watched);
    ++revision_;
    corrected = true;
  }
  return corrected;
}

void ExpectedEnds::extend_overdue(Seconds now) {
  if (releases_.empty() || releases_.front().time > now) return;
  ++revision_;
  for (Watched& watched : watched_) {
    if (watched.job == nullptr || watched.end > now) continue;
    add_release(watched, -1);
    watched.end = now + std::max(1.0, now - watched.job->start) / 10;
    add_release(watched, 1);
  }
}

const std::set<ExpectedEnds::End>& ExpectedEnds::jobs_by_end() {
  if (jobs_by_end_) return *jobs_by_end_;
  jobs_by_end_.emplace();
  for (const Watched& watched : watched_) {
    if (watched.job != nullptr) jobs_by_end_->emplace(watched.end, watched.job->slot);
  }
  return *jobs_by_end_;
}

void ExpectedEnds::add_release(const Watched& watched, int sign) {
  if (jobs_by_end_ && sign > 0) jobs_by_end_->emplace(watched.end, watched.job->slot);
  if (jobs_by_end_ && sign < 0) jobs_by_end_->erase({watched.end, watched.job->slot});
  if (watched.job->draw != 0) load_.add_until(watched.end, -sign * watched.job->draw);
  for (const ClassShare& share : watched.job->grant) {
    auto release = first_not(releases_, [&](const Release& other) { return other.time < watched.end; });
    while (release != releases_.end() && release->time == watched.end && release->node_class < share.node_class)
      ++release;
    const auto position = static_cast<std::size_t>(release - releases_.begin());
    if (release == releases_.end() || release->time != watched.end || release->node_class != share.node_class) {
      if (position < passed_ || (position == passed_ && passed_ > 0 && passed_time() == watched.end)) ++passed_;
      release = releases_.insert(release, {watched.end, share.node_class, 0});
    }
    release->cores += sign * share.cores;
    if (position < passed_) passed_cores_[share.node_class] += sign * share.cores;
    if (release->cores > 0) continue;
    releases_.erase(release);
    if (position < passed_) --passed_;
  }
}

bool ExpectedEnds::pass_next() {
  if (passed_ == releases_.size()) return false;
  const Release& release = releases_[passed_++];
  passed_cores_[release.node_class] += release.cores;
  return true;
}

bool ExpectedEnds::take_back_last() {
  if (passed_ == 0) return false;
  const Release& release = releases_[--passed_];
  passed_cores_[release.node_class] -= release.cores;
  return true;
}

void ExpectedEnds::pass_until(Seconds time) {
  while (passed_ > 0 && passed_time() > time) take_back_last();
  while (passed_ < releases_.size() && releases_[passed_].time <= time) pass_next();
}

}  // namespace egret
