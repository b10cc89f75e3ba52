#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>

#include "models/core/error.hpp"
#include "models/core/sizes.hpp"
#include "models/planner/machine.hpp"

namespace egret {

struct Quota;

/// A job that holds cores, or has been granted cores that are still being looked for.
struct RunningJob {
  const JobRequest* request = nullptr;  ///< In the size in which it was started.
  const JobRequest* asked = nullptr;    ///< As it arrived. The same, unless the policy chose its size.
  std::size_t slot = 0;                 ///< Small, and unique among running jobs: an index for a policy's own tables.
  Seconds start = 0;     ///< Until its cores are found, the time of the decision. In the future while its nodes wake.
  Seconds deadline = 0;  ///< When it reaches its limit.
  Grant grant{};
  ClassId slowest_class = 0;
  CoreSet cores{};  ///< Empty until they are found.
  /// What it holds, or is promised, of each node. Empty if no node was named: see for_each_share().
  std::vector<NodeShare> shares{};
  double rate = 1;         ///< Its progress, as a share of what it would make alone on those nodes.
  double time_factor = 1;  ///< Of a flexible job: its time in this size, over that as it arrived.
  Microwatts draw = 0;     ///< What it takes of the machine's PowerBudget, if there is one.

  /// More than it asked for, if it has whole nodes.
  int held_cores() const {
    int held = 0;
    for (const ClassShare& share : grant) held += share.cores;
    return held;
  }
};

/// Calls visit(NodeShare) for each node of the job.
template <class Visitor>
void for_each_share(const RunningJob& job, const Cluster& cluster, Visitor visit) {
  if (job.shares.empty()) return for_each_share(*job.request, cluster, job.cores, visit);
  for (const NodeShare& share : job.shares) visit(share);
}

inline std::vector<NodeShare> shares_of(const RunningJob& job, const Cluster& cluster) {
  std::vector<NodeShare> shares;
  for_each_share(job, cluster, [&](const NodeShare& share) { shares.push_back(share); });
  return shares;
}

/// How a policy starts a job.
struct Decision {
  Allocation allocation;
  Seconds estimate = 0;  ///< Of its run time at the reference speed. It is kept for the metrics.
  /// For a moldable job, the width, memory and limit that the policy chose. Its request stays as it is.
  const JobRequest* molded = nullptr;
  bool is_pinned = false;  ///< No placement may choose other nodes. See Dispatcher::can_pin().
};

/// What becomes known when a job leaves its cores.
struct Ending {
  Seconds run_time = 0;  ///< At the reference speed, and in the size in which it arrived.
  std::optional<Bytes> used_memory_per_core{};
  bool interrupted = false;  ///< By a failure, a stop or the log's end, so the run time says nothing of the job.
};

/// How a job came to the site.
struct Submission {
  Seconds time;                  ///< Before JobRequest::submit if the job was held, or waited for others.
  std::string_view array{};      ///< The id of the array whose task it is. Valid for the whole run.
  std::optional<NameId> user{};  ///< For the site's limits and shares, which hold even if the request hides it.
};

/// Why a job is not running, for `egret explain`.
struct WaitReason {
  std::string text;
  const JobRequest* other = nullptr;  ///< The job that it is held back for, if there is one.
};

/// How a malleable job borrows idle cores.
struct Growth {
  double weight = 1;     ///< Borrowers' sizes go by these.
  int most = 0;          ///< Cores in all.
  double tolerance = 0;  ///< A size that misses its share by less than this part of that may stay.
};

/// What the site imposes on the nodes that a policy schedules. It stays the same for the whole run.
struct SiteTerms {
  int island = 0;          ///< See Machine.
  bool has_pools = false;  ///< Not all jobs have the same nodes.
  bool has_tiers = false;
  bool has_limits = false;  ///< On running jobs.
  bool preempts = false;

  bool are_plain() const { return !has_pools && !has_tiers && !has_limits; }
};

/// What a policy may see and do.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  virtual Seconds now() const = 0;
  virtual const Machine& machine() const = 0;
  /// In no particular order. Starting a job invalidates the span, but not the jobs.
  virtual std::span<const RunningJob* const> running() const = 0;
  /// Of a job that has arrived.
  virtual Submission submission(const JobRequest& job) const = 0;
  /// How long this work takes a job with the checkpoints that it must write. The limits of requests allow for them.
  virtual Seconds with_checkpoints(Seconds work) const = 0;
  /// What earlier attempts have done of a job, as a part of its run time. For a running one that has been resized, it
  /// is all of its work until now.
  virtual Seconds work_kept(const JobRequest& job) const = 0;
  /// Null for a rigid job. Valid for the whole run.
  virtual const Sizes* sizes_of(const JobRequest& job) const = 0;
  /// A flexible job in one of those, with its limit to match: for Decision::molded.
  virtual JobRequest in_size(const JobRequest& job, int cores) const = 0;

  /// Starts a waiting job where Machine::allows() it; anything else is a SimulationError. The result is valid until
  /// on_finish() returns.
  virtual const RunningJob& carry_out(const JobRequest& job, const Decision& decision) = 0;
  /// Takes a job off its cores, loses what it has not saved, and queues it again. The policy hears on_finish() and
  /// on_arrival() before this returns.
  virtual void stop(const RunningJob& job) = 0;
  /// As stop(), but the job first writes a checkpoint. Returns when it will have left. If that is later than now, the
  /// policy hears of it then.
  virtual Seconds save(const RunningJob& job) = 0;
  /// Lets a running malleable job borrow idle cores. They count as free, and go back whenever another job needs them.
  virtual void let_grow(const RunningJob& job, Growth growth) = 0;
  /// Ends a job for good before it is done, so that it counts as failed.
  virtual void cancel(const RunningJob& job) = 0;
  /// As stop(), but the job goes on from where it was, at no cost. That work is in memory, so a failure loses it.
  virtual void suspend(const RunningJob& job) = 0;
  /// For such a job, while it waits.
  virtual void lose_memory(const JobRequest& job) = 0;
  /// False if jobs get their nodes from the protocol alone.
  virtual bool can_pin() const = 0;
  /// As Machine::set_aside().
  virtual void set_aside(const NodeShare& share, int sign) = 0;

  /// Asks for a pass at a later time even if nothing happens before. Each pass forgets earlier requests.
  virtual void wake_at(Seconds time) = 0;

  // The site, for a policy that asks_site(). Each job here is a waiting one.

  virtual SiteTerms terms() const { return {}; }
  /// Whether starting the job now, in this size, would break a limit. It then keeps its place, and holds up nobody.
  virtual bool is_held(const JobRequest& /*job*/) const { return false; }
  /// The same for jobs that count in the same limits.
  virtual const void* limits_of(const JobRequest& /*job*/) const { return nullptr; }
  /// Has the site preempt jobs in the demand's classes for this one, if it may. True if they leave as soon as the pass
  /// ends: the policy should then end it, and gets another at once.
  virtual bool preempts_for(const JobRequest& /*job*/, const Demand& /*demand*/) { return false; }
};

/// Decides when and where jobs start. At each instant it hears of the finishes, then of the arrivals,
/// and then makes one pass.
class Policy {
 public:
  virtual ~Policy() = default;

  /// `job` stays valid, and the same, for the whole run.
  virtual void on_arrival(const JobRequest& job, const Dispatcher& dispatcher) = 0;
  virtual void on_finish(const RunningJob& /*job*/, const Ending& /*ending*/, const Dispatcher& /*dispatcher*/) {}
  /// The job has started by no decision of a pass: its hunt is over, or the site has resumed it.
  virtual void on_start(const RunningJob& /*job*/) {}

  /// The job's cores were found some time after start(), so its start and deadline have moved.
  virtual void on_delayed_start(const RunningJob& /*job*/) {}
  /// A node went down or came back, or the power cap changed.
  virtual void on_machine_change() {}
  virtual void schedule(Dispatcher& dispatcher) = 0;

  /// Whether it keeps the site's limits and tiers, by asking its dispatcher. If not, it hears of a job only once
  /// those allow for it, and the job counts in the limits from then on.
  virtual bool asks_site() const { return false; }
  /// The site's limits in which a running job counts. Null if there are none.
  virtual const std::vector<Quota>* quotas_of(const RunningJob& /*job*/) const { return nullptr; }

  /// Says before the run which job explain() and why_waiting() will be asked about.
  virtual void watch(JobId /*job*/) {}
  /// Why it has left the job waiting, as of its last pass. Where the job `fits` nowhere now, only a reason that would
  /// hold on an empty machine too.
  virtual std::optional<WaitReason> why_waiting(const JobRequest& /*job*/, bool /*fits*/) const { return {}; }
  /// Adds to `facts` what the policy thinks of a job that it is starting, for `egret explain`.
  virtual void explain(const JobRequest& /*job*/, const Dispatcher& /*dispatcher*/, nlohmann::json& /*facts*/) {}
};

}  // namespace egret
