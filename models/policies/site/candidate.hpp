#pragma once

#include "models/core/bit_set.hpp"
#include "models/planner/policy.hpp"
#include "models/site/quotas.hpp"

namespace egret::slurm {

using NodeSet = BitSet;

struct Partition {
  const QueueRule* rule;  ///< Null for the one that a site without any is given.
  std::size_t index;
  NodeSet nodes;
  int tier = 1;
  bool prefers_least_loaded = false;

  std::string_view name() const { return rule != nullptr ? rule->name : std::string_view(); }
};

/// What the requests that differ only in their limit and their owner have in common.
struct Kind {
  std::size_t index;
  Demand demand;
  const NodeSet* nodes;  ///< Of its partition, as far as they could hold a part of it.
  ClassId slowest_class;
};

/// A job in one of the partitions that it asks for.
struct Candidate {
  // A deep queue goes over the first fields again and again, so they lie together and spare it a look at the request.
  const JobRequest* job;
  std::uint32_t owner;  ///< Its user plus 1, or 0.
  bool has_reservation;
  double nice;
  Seconds eligible;
  const Partition* partition;
  std::size_t association = 0;  ///< In the FairShare.
  double fixed_priority = 0;    ///< The part that neither age nor usage moves.
  double site_factor = 0;
  Seconds ranked_at = 0;
  std::int64_t priority = 0;
  Submission submission;
  const Kind* kind;
  Seconds limit;   ///< On the slowest of its nodes.
  const Qos* qos;  ///< Null if the site does not define it.
  const std::vector<Quota>* quotas;
  Usage usage;
  bool can_preempt = false;
  bool has_started = false;  ///< In any partition.
  bool is_charged = false;   ///< It counts in its limits already.

  void prefetch() const {
    __builtin_prefetch(&owner);
    __builtin_prefetch(&submission);
  }
  const JobShape& shape() const { return job->shape_or_plain(); }
  int fewest_nodes() const { return std::max(1, kind->demand.nodes()); }
  /// Whether any of its limits is over several jobs.
  bool is_limited() const {
    return std::ranges::any_of(*quotas, [](const Quota& quota) { return quota.use != nullptr; });
  }
  /// Whether so many jobs run that its size does not matter.
  bool is_one_too_many() const {
    return std::ranges::any_of(*quotas, [](const Quota& quota) { return quota.obstacle({.jobs = 1}).has_value(); });
  }
  /// Whether others have to leave room for it while it is blocked.
  bool may_reserve(const SchedulerConfig::Backfill& config, Seconds now) const {
    return now - eligible >= config.least_age_to_reserve && priority >= config.least_priority_to_reserve;
  }
};

}  // namespace egret::slurm
