#pragma once

#include <cstdint>
#include <map>

#include "models/site/limits.hpp"

namespace egret {

/// A place in the tree of accounts. Its active limits are over all jobs at or below it: Slurm's Grp limits.
struct Association : UserRule {
  std::optional<int> max_jobs_per_user{};  ///< Active, of each user in each account at or below it.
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
};

}  // namespace egret
