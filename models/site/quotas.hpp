#pragma once

#include <map>
#include <tuple>

#include "models/site/site.hpp"

namespace egret {

/// What jobs count for in a quota.
struct Usage {
  std::int64_t jobs = 0;
  std::int64_t cores = 0;
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;
  Bytes memory = 0;

  /// A job with no node count is taken to use the fewest nodes that could hold it.
  static Usage of(const JobRequest& job, const Cluster& cluster);
  void add(int times, const Usage& other);
};

/// The limits of one user, association or QOS, as they bear on one job.
struct Quota {
  /// From the narrowest group of jobs to the widest.
  enum class Kind { kUser, kMemberJobs, kQosPerUser, kQosPerAccount, kAssociation, kQos };

  Kind kind;
  UserRule rule;           ///< Less the limits that others override.
  Usage* use;              ///< So far, shared by all jobs that count in it. Null if it limits single jobs only.
  std::string_view qos{};  ///< The QOS that sets it, if one does.

  /// "user", "account" or "QOS".
  std::string_view owner() const;
  /// Slurm's name for the limit that the job would break now, such as "QOSGrpCpuLimit". Nothing if it fits.
  std::optional<std::string_view> obstacle(const Usage& job) const;
  void charge(const Usage& job) const {
    if (use != nullptr) use->add(1, job);
  }
  void release(const Usage& job) const {
    if (use != nullptr) use->add(-1, job);
  }
};

/// Keeps the use of a site's quotas, for whoever charges them: the gate at submission, or a policy at each start.
class Quotas {
 public:
  /// The site must outlive it.
  explicit Quotas(const Site& site) : site_(site) {}
  Quotas(const Quotas&) = delete;
  Quotas& operator=(const Quotas&) = delete;

  /// Those that the job counts in if it runs in `queue`, which may be null. The list stays valid. Any two quotas come
  /// in the same order in every list, so jobs that take them in turn cannot block each other for good.
  const std::vector<Quota>& of(const JobRequest& job, const QueueRule* queue);

 private:
  /// A job's user, account, QOS and partition.
  using Standing = std::tuple<std::optional<NameId>, std::string, std::string, const QueueRule*>;
  /// The rule, and the user or account if it has a sum for each.
  using Owner = std::tuple<Quota::Kind, const UserRule*, std::string>;

  std::vector<Quota> gather(const Standing& standing);

  const Site& site_;
  std::map<Owner, Usage> uses_;
  std::map<Standing, std::vector<Quota>, std::less<>> lists_;
};

}  // namespace egret
