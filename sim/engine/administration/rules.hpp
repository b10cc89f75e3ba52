#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

/// What one job may ask for.
struct JobLimits {
  std::optional<int> max_cores;
  std::optional<int> max_nodes;
  std::optional<Seconds> max_time;
  ClassSet classes = kAnyClass;

  /// Why the job breaks them, such as "asks for more than 16 cores". Nothing if it does not.
  std::optional<std::string> objection(const JobRequest& job, const Cluster& cluster) const;
};

struct QueueRule {
  std::string name;
  JobLimits limits;
};

struct UserRule {
  JobLimits limits;
  /// Over the user's jobs that the scheduler has, waiting or running. Further jobs are held.
  std::optional<int> max_active_jobs;
  std::optional<int> max_active_cores;
};

/// A site's rules of use.
struct Rules {
  std::vector<QueueRule> queues;
  UserRule every_user;
  std::map<std::string, UserRule, std::less<>> users;  ///< Each replaces the keys of `every_user` that it gives.
};

Rules read_rules(const std::string& file, const Cluster& cluster);

}  // namespace egret
