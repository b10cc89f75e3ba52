#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "models/policies/predictor.hpp"

namespace egret {

/// A job's position in the order of arrival.
using Ticket = std::uint64_t;

/// Waiting jobs that differ only in age. Every queue order takes them oldest first, and if the oldest cannot start then
/// none can, so a pass looks at cohorts and not at jobs. Deep queues are mostly bursts of like jobs.
struct Cohort {
  const JobRequest* oldest = nullptr;
  Ticket first = 0;  ///< The oldest job's.
  Ticket last = 0;
  int size = 1;
  Estimate estimate;
  double weight = 0;   ///< Arbiter::weigh().
  ClassSet homes = 0;  ///< Cluster::homes().
};

/// The waiting jobs, indexed by size and request.
class WaitingQueue {
 public:
  /// With `by_user`, only jobs of one user, executable and queue share a cohort, so that its estimate can be revised.
  explicit WaitingQueue(bool by_user) : by_user_(by_user) {}

  bool empty() const { return index_.empty(); }
  Cohort& push(const JobRequest& job, Estimate estimate, const Cluster& cluster);
  /// Removes the cohort's oldest job. False if that was its last, and the cohort is gone.
  bool pop(Cohort& cohort);

  // These need a queue that is not empty.
  Cohort& oldest() const { return *entries_.front().cohort; }
  int narrowest() const { return index_.front().cores; }

  const JobRequest& job(Ticket ticket) const { return *entries_[ticket - first_ticket_].job; }
  /// The next job of the same cohort. There must be one.
  Ticket follower(Ticket ticket) const { return entries_[ticket - first_ticket_].follower; }

  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const Key& key : index_) visit(*key.cohort);
  }

  template <class Visitor>
  void for_each_of(NameId user, Visitor visit) const {
    if (user >= of_user_.size()) return;
    for (Cohort* cohort : of_user_[user]) visit(*cohort);
  }

  /// Visits the cohorts of at most `cores` cores. Of those wider than `spare`, it skips the ones whose request is above
  /// `limit`.
  template <class Visitor>
  void for_each_within(int cores, int spare, Seconds limit, Visitor visit) const {
    for (auto key = index_.begin(); key != index_.end() && key->cores <= cores;) {
      if (key->cores <= spare || key->limit <= limit) {
        visit(*key++->cohort);
      } else if (const int skipped = key++->cores; key != index_.end() && key->cores == skipped) {
        key = std::ranges::upper_bound(key, index_.end(), skipped, {}, &Key::cores);
      }
    }
  }

 private:
  struct Entry {
    const JobRequest* job;
    Cohort* cohort;  ///< Null once the job has left.
    Ticket follower;
  };
  struct Key {
    int cores;
    Seconds limit;
    Cohort* cohort;
  };

  std::vector<Key>::iterator first_like(const JobRequest& job);
  bool belongs(const JobRequest& job, Estimate estimate, const Cohort& cohort) const;

  bool by_user_;

  std::deque<Entry> entries_;
  Ticket first_ticket_ = 0;
  std::vector<Key> index_;  ///< By cores, then limit.
  std::vector<std::vector<Cohort*>> of_user_;
  std::deque<Cohort> cohorts_;
  std::vector<Cohort*> spare_cohorts_;
};

}  // namespace egret
