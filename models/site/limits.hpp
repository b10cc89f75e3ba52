#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

/// Limits on other resources, by Counted::name.
using CountedLimits = std::map<std::string, std::int64_t, std::less<>>;

/// What one job may ask for.
struct JobLimits {
  std::optional<int> max_cores;
  std::optional<int> max_nodes;
  std::optional<Seconds> max_time;
  ClassSet classes = kAnyClass;
  std::vector<ClassId> class_list{};  ///< Ascending: the same, on a cluster with more classes than a set tells apart.
  std::optional<int> max_gpus{};
  std::optional<Bytes> max_memory{};  ///< Over all of its nodes.
  std::optional<int> min_nodes{};     ///< For a job that has a node count.
  CountedLimits max_counted{};

  bool allows(ClassId node_class) const;
  void allow_only(std::vector<ClassId> allowed, int class_count);
  /// Why the job breaks them, such as "asks for more than 16 cores". Nothing if it does not.
  std::optional<std::string> objection(const JobRequest& job, const Cluster& cluster) const;
  /// Keeps the job to the classes that they allow.
  void confine(JobRequest& job, ShapeTable& shapes) const;

  bool operator==(const JobLimits&) const = default;
};

/// What a user, an account or a QOS may use.
struct UserRule {
  JobLimits limits;
  /// Over its active jobs: those that run, or are suspended.
  std::optional<int> max_active_jobs;
  std::optional<int> max_active_cores;
  std::optional<int> max_active_gpus{};
  std::optional<int> max_active_nodes{};  ///< A node that they share counts once.
  std::optional<Bytes> max_active_memory{};
  CountedLimits max_active_counted{};
  std::optional<int> max_submitted_jobs{};  ///< Waiting ones too. Any more wait outside the queue.

  bool limits_active_jobs() const {
    return max_active_jobs || max_active_cores || max_active_gpus || max_active_nodes || max_active_memory ||
           !max_active_counted.empty() || max_submitted_jobs;
  }
  /// Why the job could never be active under it.
  std::optional<std::string> objection(const JobRequest& job, const Cluster& cluster) const;

  bool operator==(const UserRule&) const = default;
};

/// A place in the tree of accounts. Its active limits are over all jobs at or below it: Slurm's Grp limits.
struct Association : UserRule {
  std::optional<int> max_jobs_per_user{};  ///< Active, of each user in each account at or below it.
  std::optional<int> max_submitted_per_user{};
  std::optional<std::int64_t> shares = 1;  ///< Nothing: its parent's fair share counts.
  std::optional<std::int64_t> priority{};  ///< Nothing: its parent's.
  std::string default_qos{};               ///< Empty: its parent's.
  /// The QOS that it may use. "+a" and "-a" amend its parent's list; an empty one is its parent's.
  std::vector<std::string> qos{};
  double usage = 0;  ///< Its own when the run begins, in billed core-seconds.
};

/// A user in an account.
struct Member : Association {
  std::string partition{};  ///< Empty: wherever the user has no entry for the partition.
};

struct Account : Association {
  static constexpr int kMaxDepth = 100;

  std::string parent{};  ///< Empty at the top.
  std::multimap<std::string, Member, std::less<>> members{};
  bool is_exported = false;  ///< From a list of all that exist, so it is no mistake if no job has it.
};

/// A quality of service. Its active limits are over all of its jobs.
struct Qos : UserRule {
  UserRule per_user{};  ///< Active limits over each user's jobs in it.
  UserRule per_account{};
  std::int64_t priority = 0;
  std::vector<std::string> preempts{};  ///< The QOS whose jobs it may stop.
  std::string preempt_mode{};           ///< As Slurm spells it. Empty: the cluster's.
  Seconds grace_time = 0;
  double usage_factor = 1;
  std::vector<std::string> flags{};  ///< As Slurm spells them.
  bool is_exported = false;

  bool has_flag(std::string_view flag) const;
  bool can_hold_jobs() const {
    return limits_active_jobs() || per_user.limits_active_jobs() || per_account.limits_active_jobs();
  }
};

}  // namespace egret
