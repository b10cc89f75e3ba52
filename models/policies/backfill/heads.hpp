#pragma once

#include <set>

#include "models/core/containers.hpp"
#include "models/policies/backfill/backfilling.hpp"
#include "models/policies/backfill/waiting_queue.hpp"

namespace egret {

/// The blocked jobs of a pass that others must leave room for. Each node has at most so many as the depth.
class Heads {
 public:
  struct Head {
    const JobRequest* job;
    RankedJob rank{};  ///< Its cohort may be gone.
  };

  Heads(const Cluster& cluster, int depth) : on_class_(cluster.class_count()), depth_(std::max(depth, 1)) {}

  bool empty() const { return heads_.empty(); }

  void clear() {
    heads_.clear();
    std::ranges::fill(on_class_, 0);
  }

  void add(const Head& head, const Pool& pool) {
    heads_.push_back({head, pool.first_alike});
    for (const ClassId id : pool.classes) ++on_class_[id];
  }

  /// Whether a blocked job of this pool is no head.
  bool cover(const Pool& pool) const {
    return std::ranges::all_of(pool.classes, [&](ClassId id) { return on_class_[id] >= depth_; });
  }

  /// The same job, on the nodes that no head has.
  Demand beside(const Demand& demand) const {
    return demand.within([&](ClassId id) { return on_class_[id] == 0; });
  }

  /// The first that has any of the job's nodes, or null.
  const Head* before(const JobRequest& job, const Pools& pools) const {
    for (const auto& [head, pool] : heads_) {
      if (pools[pool].shares_nodes_with(pools.of(job))) return &head;
    }
    return nullptr;
  }

 private:
  std::vector<std::pair<Head, PoolId>> heads_;
  std::vector<int> on_class_;
  int depth_;
};

/// Those of the waiting jobs, highest first.
inline std::set<std::int64_t, std::greater<>> tiers_of(const WaitingQueue& queue, const Pools& pools) {
  std::set<std::int64_t, std::greater<>> tiers;
  queue.for_each_unordered([&](const Cohort& cohort) { tiers.insert(pools.of(*cohort.oldest).tier); });
  return tiers;
}

/// The jobs that a HeadChoice has picked, and that have not started. Each is a cohort of its own.
class ChosenHeads {
 public:
  explicit ChosenHeads(HeadChoice choice) : choice_(std::move(choice)) {}

  bool chooses() const { return static_cast<bool>(choice_.choose); }

  void begin_pass(const WaitingQueue& queue, Dispatcher& dispatcher) const {
    if (choice_.before_pass)
      choice_.before_pass(queue.empty() ? nullptr : queue.oldest().oldest, queue.cohort_count(), dispatcher);
  }

  /// The next head among the cohorts that `may_go`, or null. An earlier choice holds, unless an older job than any
  /// that it was made among may go now.
  template <class Test>
  Cohort* next(const WaitingQueue& queue, const Dispatcher& dispatcher, Test may_go) {
    for (const auto& [cohort, oldest] : chosen_) {
      if (may_go(*cohort) && queue.oldest_where(1, may_go).front()->first >= oldest) return cohort;
    }
    const std::vector<Cohort*> cohorts = queue.oldest_where(std::max<std::size_t>(choice_.window, 2), may_go);
    if (cohorts.size() < 2) return cohorts.empty() ? nullptr : cohorts.front();
    const auto jobs =
        map_to_vector(std::span(cohorts).first(std::min(cohorts.size(), choice_.window)), &Cohort::oldest);
    Cohort* const picked = cohorts.at(choice_.choose(jobs, queue.cohort_count(), dispatcher));
    forget(*picked);
    chosen_.emplace_back(picked, cohorts.front()->first);
    return picked;
  }

  void forget(const Cohort& cohort) {
    std::erase_if(chosen_, [&](const auto& entry) { return entry.first == &cohort; });
  }

 private:
  HeadChoice choice_;
  std::vector<std::pair<Cohort*, Ticket>> chosen_;  ///< With the oldest of the jobs that each was picked from.
};

}  // namespace egret
