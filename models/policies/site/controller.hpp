#pragma once

#include <cmath>
#include <functional>

#include "models/core/job.hpp"
#include "models/policies/site/job_queue.hpp"
#include "models/policies/site/running_limits.hpp"
#include "models/policies/site/suspensions.hpp"
#include "models/policies/site/vacancy.hpp"

namespace egret::slurm {

/// Instants at equal intervals.
struct Timer {
  Seconds phase;  ///< Any one of them.
  Seconds period;

  /// The last at or before this time.
  Seconds last(Seconds time) const { return phase + std::floor((time - phase) / period) * period; }
  Seconds next(Seconds time) const { return last(time) + period; }
};

/// A site's state as Slurm's controller keeps it: who waits and runs, their limits and priorities, and who preempts
/// whom. Every policy meets the site through one.
class Controller {
 public:
  /// `holds` may be null.
  Controller(const Site& site, const Cluster& cluster, Seconds now, HoldLog* holds, Priorities::Uses uses);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;

  // What the dispatcher tells a policy.

  /// False if the job is suspended, and so stays out of the queue.
  bool add(const JobRequest& job, const Dispatcher& dispatcher, Seconds eligible, double site_factor = 0);
  void release(const RunningJob& job, Seconds now);
  void renew(const RunningJob& job);

  // A pass.

  /// Comes first. Without `can_pin`, no job is told its nodes, so one that is suspended waits in the queue.
  void attend(Dispatcher& dispatcher, bool can_pin);
  /// Comes before `occupancy` is asked, if the machine may have changed.
  void look() { occupancy.look_at(machine()); }
  Seconds now() const { return dispatcher_->now(); }
  const Machine& machine() const { return dispatcher_->machine(); }

  /// Slurm's name for the first limit that the job would break now.
  std::optional<std::string_view> limit_against(const Candidate& job) const;
  /// The job in the size of that request, unless that is null.
  Candidate in_size(const Candidate& job, const JobRequest* sized);
  /// See Policy::quotas_of().
  const std::vector<Quota>* quotas_of(const RunningJob& job) const;
  /// The most that the job could need of the cap, which there must be. Nothing if it is hopeless.
  PowerClaim power_claim(const Candidate& job) const;
  bool has_power(const Candidate& job) const;

  /// A limit on nodes may move the job from the place that was decided.
  const RunningJob& start(Candidate& job, Decision decision);
  /// For a job that has started in some other way.
  void count_start(Candidate& job, const RunningJob& running);
  /// The job counts in its limits from now on, though it still waits.
  void charge_ahead(Candidate& job);
  /// The job that start() is starting, or null.
  const Candidate* starting() const { return starting_; }

  /// Gives notice to the jobs that must leave for this one to fit on these nodes. True if they leave at once.
  bool make_room(const Candidate& job, const NodeSet& nodes);
  /// Whether cores are on loan from jobs that are, or are about to be, suspended. The pass must then be made again.
  bool has_lent() const { return has_lent_; }

  // Between passes.

  struct Evictions {
    bool has_ended_any = false;  ///< Requeued or cancelled.
    bool has_lent = false;
    Seconds next = kNever;  ///< When a grace time ends.
  };

  /// Takes off the jobs whose grace time is over.
  Evictions evict();

  /// What has become of suspended jobs.
  struct Returns {
    std::vector<const RunningJob*> resumed;
    std::vector<const JobRequest*> lost;  ///< A node of theirs failed. They are to arrive again.
  };

  /// Resumes those that can go on. After the passes of an instant, `ends_loans`.
  Returns resume(bool ends_loans);
  bool has_suspended() const { return !suspensions_.empty(); }
  /// Comes last at each instant.
  void log_holds() { limits_.log_holds(machine(), can_pin_, now()); }

  /// If the site keeps it from running.
  std::optional<WaitReason> why_waiting(const JobRequest& job) const;

  std::function<void(const RunningJob&)> on_start;  ///< Is told of each job that starts or is resumed.
  const SchedulerConfig& config;
  Priorities priorities;
  Preemption preemption;
  JobQueue queue;
  Occupancy occupancy;
  Vacancy vacancy{occupancy};  ///< For one choice of nodes at a time.

 private:
  bool has_power_without(const Candidate& job, std::span<StartedJob* const> victims) const;
  void suspend(const StartedJob& victim);

  RunningLimits limits_;
  Suspensions suspensions_;
  Dispatcher* dispatcher_ = nullptr;
  bool can_pin_ = false;
  bool has_lent_ = false;
  bool has_given_notice_ = false;  ///< Some running job may have a time at which it leaves.
  const Candidate* starting_ = nullptr;
  Suspensions::Suspended* suspending_ = nullptr;
};

}  // namespace egret::slurm
