#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>

#include "models/site/site.hpp"

namespace egret {

/// What jobs count for in a quota.
struct Usage {
  std::int64_t jobs = 0;
  std::int64_t cores = 0;
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;
  Bytes memory = 0;
  const JobShape* shape = nullptr;  ///< Of one job, for its other resources.

  /// A job with no node count is taken to use the fewest nodes that could hold it.
  static Usage of(const JobRequest& job, const Cluster& cluster);
  void add(int times, const Usage& other);
};

/// What all jobs in a quota use. A node counts once, however many of them are on it.
struct Use : Usage {
  std::unordered_map<NodeId, int> jobs_on{};  ///< Kept only under a limit on nodes.
  CountedLimits counted{};                    ///< Of those that are limited.
};

/// The limits of one user, association or QOS, as they bear on one job.
struct Quota {
  /// From the narrowest group of jobs to the widest.
  enum class Kind { kUser, kMemberJobs, kQosPerUser, kQosPerAccount, kAssociation, kQos, kLicences };

  Kind kind;
  UserRule rule;           ///< Less the limits that others override.
  Use* use;                ///< So far, shared by all jobs that count in it. Null if it limits single jobs only.
  std::string_view qos{};  ///< The QOS that sets it, if one does.

  /// "user", "account", "QOS" or "cluster".
  std::string_view owner() const;
  /// Slurm's name for the limit that the job would break now, such as "QOSGrpCpuLimit". Nothing if it fits.
  std::optional<std::string_view> obstacle(const Usage& job) const;
  bool limits_nodes() const { return use != nullptr && rule.max_active_nodes; }
  /// Counts (1) or takes back (-1) a job on these nodes. Without any, it is taken to share none.
  void charge(Usage job, std::span<const NodeId> nodes, int sign) const;
};

/// What limits have done to a run's waiting jobs.
struct HoldLog {
  std::int64_t jobs = 0;  ///< That a limit has held.
  Seconds time = 0;       ///< Over all of them.
  /// Is told when a job is first held, and of what it waits for.
  std::function<void(JobId job, std::string_view reason)> listener{};
};

/// Keeps the use of a site's quotas, for whoever charges them.
class Quotas {
 public:
  /// The site must outlive it.
  explicit Quotas(const Site& site) : site_(site) {}
  Quotas(const Quotas&) = delete;
  Quotas& operator=(const Quotas&) = delete;

  /// Those that the job counts in if it runs in `queue`, which may be null. The list stays valid.
  const std::vector<Quota>& of(const JobRequest& job, const QueueRule* queue);

 private:
  /// A job's user, account, QOS and partition.
  using Standing = std::tuple<std::optional<NameId>, std::string, std::string, const QueueRule*>;
  /// The rule, and the user or account if it has a sum for each.
  using Owner = std::tuple<Quota::Kind, const UserRule*, std::string>;

  std::vector<Quota> gather(const Standing& standing);

  const Site& site_;
  std::map<Owner, Use> uses_;
  std::map<Standing, std::vector<Quota>, std::less<>> lists_;
};

}  // namespace egret
