#pragma once

#include <queue>
#include <vector>

#include "models/core/policy.hpp"

namespace egret {

/// When the running jobs are expected to give their cores back. It watches them, and corrects an estimate that runs
/// out.
class ExpectedEnds {
 public:
  struct Release {
    Seconds time;
    ClassId node_class;
    int cores;
  };

  explicit ExpectedEnds(const Cluster& cluster) : cluster_(cluster), passed_cores_(cluster.class_count()) {}

  /// `estimate` is at the reference speed.
  void add(const RunningJob& job, Seconds estimate);
  void remove(const RunningJob& job);
  /// The job's start has moved.
  void restart(const RunningJob& job);
  /// Corrects the estimates that have run out by `now`. True if there was one.
  bool correct(Seconds now);
  Seconds end_of(const RunningJob& job) const { return watched_[job.slot].end; }
  /// By time, then class.
  const std::vector<Release>& releases() const { return releases_; }

  // A cursor divides the releases into passed and later ones. It stays in place between passes, because the time at
  // which a blocked job will fit moves little.
  int passed_cores(ClassId node_class) const { return passed_cores_[node_class]; }
  /// The time of the last passed release. There must be one.
  Seconds passed_time() const { return releases_[passed_ - 1].time; }
  /// These two return false at the end of the list.
  bool pass_next();
  bool take_back_last();
  void pass_until(Seconds time);

 private:
  struct Watched {
    const RunningJob* job = nullptr;
    Seconds first_estimate = 0;
    int corrections = 0;
    Seconds end = 0;
  };
  using Expiry = std::pair<Seconds, std::size_t>;  ///< Time and slot.

  void expect(Watched& watched);
  void add_release(const Watched& watched, int sign);

  const Cluster& cluster_;
  std::vector<Watched> watched_;  ///< By slot.
  std::priority_queue<Expiry, std::vector<Expiry>, std::greater<>> expiries_;
  std::vector<Release> releases_;
  std::size_t passed_ = 0;
  std::vector<int> passed_cores_;
};

}  // namespace egret
