#pragma once

#include <queue>
#include <set>
#include <vector>

#include "models/planner/policy.hpp"

namespace egret {

/// What a running job is expected to take once it has outlived its estimate `corrections` times. At most `limit`.
Seconds corrected_estimate(Seconds first_estimate, int corrections, Seconds limit);

/// When the running jobs are expected to give their cores back. It watches them, and corrects an estimate that runs
/// out.
class ExpectedEnds {
 public:
  struct Release {
    Seconds time;
    ClassId node_class;
    int cores;
  };

  using End = std::pair<Seconds, std::size_t>;  ///< Time and slot.

  explicit ExpectedEnds(const Cluster& cluster) : cluster_(cluster), passed_cores_(cluster.class_count()) {}

  /// `estimate` is at the reference speed. A firm one is never corrected, since the policy can stop the job then.
  void add(const RunningJob& job, Seconds estimate, bool is_firm = false);
  void remove(const RunningJob& job);
  /// The job's start has moved.
  void restart(const RunningJob& job);
  /// Corrects the estimates that have run out by `now`. True if there was one.
  bool correct(Seconds now);
  /// Gives each job that has outlived even its limit, as a program may, a tenth of its age more.
  void extend_overdue(Seconds now);
  Seconds end_of(const RunningJob& job) const { return watched_[job.slot].end; }
  /// By time, then class.
  const std::vector<Release>& releases() const { return releases_; }
  /// What the jobs take of a PowerBudget until then.
  const Profile& load() const { return load_; }
  /// The jobs themselves, in order. They are kept so only from the first call on.
  const std::set<End>& jobs_by_end();
  const RunningJob& job_of(const End& end) const { return *watched_[end.second].job; }
  /// Goes up when the end of a running job moves.
  std::uint64_t revision() const { return revision_; }

  // A cursor divides the releases into passed and later ones. It stays in place between passes, because the time at
  // which a blocked job will fit moves little.
  int passed_cores(ClassId node_class) const { return passed_cores_[node_class]; }
  /// The time of the last passed release. There must be one.
  Seconds passed_time() const { return releases_[passed_ - 1].time; }
  /// These two return false at the end of the list.
  bool pass_next();
  bool take_back_last();
  /// Exactly those by `time` are passed afterwards.
  void pass_until(Seconds time);

 private:
  struct Watched {
    const RunningJob* job = nullptr;
    Seconds first_estimate = 0;
    int corrections = 0;
    bool is_firm = false;
    Seconds end = 0;
  };

  void expect(Watched& watched);
  void add_release(const Watched& watched, int sign);

  const Cluster& cluster_;
  std::vector<Watched> watched_;  ///< By slot.
  std::priority_queue<End, std::vector<End>, std::greater<>> expiries_;
  std::vector<Release> releases_;
  std::optional<std::set<End>> jobs_by_end_;
  std::uint64_t revision_ = 0;
  std::size_t passed_ = 0;
  std::vector<int> passed_cores_;
  Profile load_;
};

}  // namespace egret
