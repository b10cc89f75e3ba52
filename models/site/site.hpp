#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/site/limits.hpp"
#include "models/site/scheduler_config.hpp"

namespace egret {

/// How jobs are given nodes. What a partition leaves unset is the site's.
struct NodeUse {
  static constexpr Bytes kMostDefaultMemory = Bytes{1} << 46;

  std::optional<bool> exclusive{};        ///< Unset: as each job asks.
  std::optional<bool> reserves_memory{};  ///< If false, a job's nodes must be large enough, but may be overcommitted.
  /// For a job that asks for none. The first counts if both are set.
  std::optional<Bytes> default_memory_per_core{};
  std::optional<Bytes> default_memory_per_node{};
  std::optional<Bytes> default_memory_per_gpu{};  ///< It goes before those.
  std::optional<Bytes> most_memory_per_core{};    ///< A job that asks for more gets more cores.
  std::optional<Bytes> most_memory_per_node{};
  std::optional<bool> gives_sockets{};         ///< Whole ones.
  std::optional<bool> prefers_least_loaded{};  ///< Slurm's LLN.
  std::optional<Seconds> overtime{};           ///< How long past its limit a job is let run.
};

/// A partition, which SWF and PBS call a queue.
struct QueueRule {
  std::string name;
  JobLimits limits;  ///< Its nodes are the classes that they allow.
  bool is_default = false;
  std::string state = "UP";              ///< In any other, it takes no job.
  std::vector<std::string> allow_qos{};  ///< Empty: all but the denied.
  std::vector<std::string> deny_qos{};
  std::vector<std::string> allow_accounts{};  ///< With those below them.
  std::vector<std::string> deny_accounts{};
  std::string qos{};  ///< Its jobs count in this QOS as well as in their own.
  NodeUse node_use{};
  std::optional<Seconds> default_time{};  ///< For a job that asks for none.
  int sharing = 1;                        ///< How many of its jobs may run on one core,
  bool forces_sharing = false;            ///< even if they do not agree to that.
  bool has_owned_nodes = false;           ///< Users do not share nodes.
  std::string core_limit{};               ///< The NodeResource that limits its jobs' cores on each node, if one does.

  int priority_tier = 1;
  int priority_job_factor = 1;
  std::string preempt_mode{};  ///< As Slurm spells it. Empty: the cluster's.
  Seconds grace_time = 0;
  std::string billing_weights{};  ///< TRESBillingWeights, as written.

  bool is_open_to(std::string_view qos_name) const;
};

/// Nodes that are kept for some users and accounts during [from, until). With none, it is a maintenance window.
struct AdvanceReservation {
  std::string name;
  Seconds from = 0;  ///< On the log's clock.
  Seconds until = 0;
  std::vector<std::pair<NodeId, NodeId>> nodes{};  ///< Half-open ranges.
  std::vector<std::string> users{};
  std::vector<std::string> accounts{};
  /// It is open only to the jobs that name it, which run nowhere else until it ends. In a log whose jobs name none,
  /// its users and accounts count after all.
  bool on_request = false;
  bool is_flexible = false;       ///< The jobs that name it may also run elsewhere.
  bool is_magnetic = false;       ///< It is also open to the jobs of its users and accounts that do not name it.
  std::map<NodeId, int> cores{};  ///< The nodes of which it keeps only so many.
  std::vector<std::pair<Seconds, Seconds>> repeats{};  ///< Its later times, ascending.
  /// It always begins this long from now, so only longer jobs meet it, and its times mean nothing.
  std::optional<Seconds> floats_ahead{};

  Seconds last_end() const { return repeats.empty() ? until : repeats.back().second; }
};

/// Of a tree of them.
struct NetworkSwitch {
  int level;                       ///< 0: the nodes hang on it.
  std::vector<std::string> nodes;  ///< All below it.
};

/// A setting of Slurm's scheduler, as written.
struct SchedulerKey {
  std::string name;
  std::string value;
};

/// A site's rules of use. The replay applies them, so every policy obeys them.
struct Site {
  template <class Rule>
  using ByName = std::map<std::string, Rule, std::less<>>;

  std::vector<QueueRule> queues;
  UserRule every_user;
  ByName<UserRule> users;  ///< Each stands in for `every_user`.
  ByName<Account> accounts{};
  ByName<Qos> qos{};
  std::vector<AdvanceReservation> reservations{};
  ByName<std::string> default_accounts{};  ///< By user.
  CountedLimits licences{};
  Seconds reservation_overrun = 0;        ///< For which a reservation's jobs outlive it.
  std::vector<NetworkSwitch> switches{};  ///< By ascending level.
  NodeUse node_use{};
  /// Slurm's hierarchy: of the QOS and associations that set a limit, only the first counts. If false, all do.
  bool first_limit_counts = false;
  bool requires_association = false;      ///< A job is refused unless its user is a member of its account.
  bool requires_qos = false;              ///< A job is refused unless its QOS exists, and its association may use it.
  ByName<SchedulerKey> scheduler_keys{};  ///< By their names in lower case.
  SchedulerConfig scheduler{};  ///< Those keys as values. The world fills it in, as far as the run reads them.

  // The workload's names, by NameId. SiteGate fills them in. Without them, no job has a name.
  std::vector<std::string> user_names{};
  std::vector<std::string> queue_names{};

  /// These give null for an unknown name.
  const QueueRule* find_queue(std::string_view name) const;
  const Account* find_account(std::string_view name) const;
  const Qos* find_qos(std::string_view name) const;
  const Member* find_member(std::string_view user, std::string_view account, std::string_view partition = {}) const;
  /// The user's place in the account if there is one, the account, and those above it.
  std::vector<const Association*> associations(std::string_view user, std::string_view account,
                                               std::string_view partition = {}) const;
  /// The known ones of a name such as "short" or "short,long".
  std::vector<const QueueRule*> queues_named(std::string_view names) const;
  /// Those in which an admitted job may run, as it listed them.
  std::vector<const QueueRule*> queues_of(const JobRequest& job) const;
  /// Empty if the job has none.
  std::string_view user_of(const JobRequest& job) const;
  /// Which jobs go first: those whose QOS preempts through more levels, and then those of a higher PriorityTier.
  std::int64_t tier_of(const JobRequest& job, const QueueRule* queue) const;
  /// Whether it has licences or any limit over several jobs, apart from those of QOS.
  bool limits_users() const;
  /// With those.
  bool can_hold_jobs() const;
};

}  // namespace egret
