#pragma once

#include <map>

#include "models/policies/site/preemption.hpp"
#include "models/policies/site/priority.hpp"

namespace egret::slurm {

/// The waiting jobs, once for each of their partitions, in Slurm's order: jobs that could preempt an earlier one, jobs
/// with a reservation, the partition's tier, priority, submission.
class JobQueue {
 public:
  JobQueue(const Site& site, const Cluster& cluster, Priorities& priorities, const Preemption& preemption);

  void add(const JobRequest& job, const Submission& submission, Seconds eligible, Seconds now, double site_factor);
  /// The same job in another size.
  Candidate in_size(Candidate job, const JobRequest& sized);
  /// Marks a job in all of its partitions. It stays in place until drop_started().
  void mark_started(Candidate& job);
  void drop_started();
  void update_priorities(Seconds now);

  /// Valid until the next add(), drop_started() or update_priorities().
  std::span<Candidate* const> in_order();
  bool empty() const { return sorted_.empty(); }
  const std::vector<Partition>& partitions() const { return partitions_; }
  /// By Partition::index: how many jobs wait there.
  const std::vector<int>& lengths() const { return lengths_; }
  /// The same by Candidate::owner.
  const std::vector<int>& lengths_by_owner() const { return lengths_by_owner_; }
  std::size_t kind_count() const { return kinds_.size(); }
  /// In the first of its partitions. Null if the job does not wait.
  Candidate* find(JobId job);
  const Candidate* find(JobId job) const { return const_cast<JobQueue*>(this)->find(job); }

 private:
  using KindKey = std::tuple<int, Bytes, ClassSet, const JobShape*, std::size_t>;

  const Kind* kind_of(const JobRequest& job, const Partition& partition);
  void lift_preemptors();

  const Site& site_;
  const Cluster& cluster_;
  Priorities& priorities_;
  const Preemption& preemption_;
  Quotas quotas_;
  std::vector<Partition> partitions_;
  std::map<KindKey, Kind> kinds_;
  std::map<std::vector<ClassId>, NodeSet> nodes_by_classes_;
  std::multimap<JobId, Candidate> waiting_;
  std::vector<int> lengths_;
  std::vector<int> lengths_by_owner_;
  std::vector<JobId> started_;
  std::vector<Candidate*> sorted_;
  std::vector<Candidate*> lifted_;  ///< The same with preemption by QOS. Empty until it is asked for.
};

}  // namespace egret::slurm
