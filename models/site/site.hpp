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
  std::vector<ClassId> class_list{};  ///< Ascending: the same, on a cluster with more classes than a set tells apart.
  std::optional<int> max_gpus{};

  /// Why the job breaks them, such as "asks for more than 16 cores". Nothing if it does not.
  std::optional<std::string> objection(const JobRequest& job, const Cluster& cluster) const;
  /// Keeps the job to the classes that they allow.
  void confine(JobRequest& job, ShapeTable& shapes) const;
};

/// A partition, which SWF and PBS call a queue.
struct QueueRule {
  std::string name;
  JobLimits limits;
};

/// What a user, an account or a QOS may use.
struct UserRule {
  JobLimits limits;
  /// Over its jobs that the scheduler has, waiting or running. Further jobs are held.
  std::optional<int> max_active_jobs;
  std::optional<int> max_active_cores;
  std::optional<int> max_active_gpus{};

  /// Why the job could never be active under it.
  std::optional<std::string> objection(const JobRequest& job, const Cluster& cluster) const;
};

/// Nodes that are kept for some users and accounts during [from, until). With none, it is a maintenance window.
struct AdvanceReservation {
  std::string name;
  Seconds from = 0;  ///< On the log's clock.
  Seconds until = 0;
  std::vector<std::pair<NodeId, NodeId>> nodes{};  ///< Half-open ranges.
  std::vector<std::string> users{};
  std::vector<std::string> accounts{};
};

/// A site's rules of use. The replay applies them, so every policy obeys them.
struct Site {
  using RulesByName = std::map<std::string, UserRule, std::less<>>;

  std::vector<QueueRule> queues;
  UserRule every_user;
  RulesByName users;  ///< Each stands in for `every_user`.
  RulesByName accounts{};
  RulesByName qos{};
  std::vector<AdvanceReservation> reservations{};
};

}  // namespace egret
