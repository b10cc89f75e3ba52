#include "models/policies/expected_ends.hpp"

#include <algorithm>

#include "models/policies/predictor.hpp"

namespace egret {

void ExpectedEnds::add(const RunningJob& job, Seconds estimate) {
  if (job.slot >= watched_.size()) watched_.resize(job.slot + 1);
  expect(watched_[job.slot] = {.job = &job, .first_estimate = estimate});
}

void ExpectedEnds::remove(const RunningJob& job) {
  add_release(watched_[job.slot], -1);
  watched_[job.slot].job = nullptr;
}

void ExpectedEnds::restart(const RunningJob& job) {
  remove(job);
  add(job, watched_[job.slot].first_estimate);
}

void ExpectedEnds::expect(Watched& watched) {
  const RunningJob& job = *watched.job;
  const Seconds estimate = corrected_estimate(watched.first_estimate, watched.corrections, job.request->limit);
  watched.end = job.start + cluster_.duration(estimate, job.slowest_class);
  add_release(watched, 1);
  if (watched.end < job.deadline) expiries_.emplace(watched.end, job.slot);
}

bool ExpectedEnds::correct(Seconds now) {
  bool corrected = false;
  while (!expiries_.empty() && expiries_.top().first <= now) {
    const auto [time, slot] = expiries_.top();
    expiries_.pop();
    Watched& watched = watched_[slot];
    if (watched.job == nullptr || watched.end != time) continue;
    add_release(watched, -1);
    ++watched.corrections;
    expect(watched);
    corrected = true;
  }
  return corrected;
}

void ExpectedEnds::add_release(const Watched& watched, int sign) {
  for (const ClassShare& share : watched.job->grant) {
    auto release = std::ranges::partition_point(releases_, [&](const Release& other) {
      return other.time != watched.end ? other.time < watched.end : other.node_class < share.node_class;
    });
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
  while (passed_ < releases_.size() && releases_[passed_].time <= time) pass_next();
}

}  // namespace egret
