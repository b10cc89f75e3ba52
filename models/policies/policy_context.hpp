#pragma once

#include <functional>
#include <memory>
#include <string>

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"
#include "models/gradient/environment.hpp"
#include "models/planner/policy.hpp"
#include "models/policies/backfill/backfilling.hpp"
#include "models/policies/preemptive/preemptive.hpp"
#include "models/policies/sizes/size_classifier.hpp"

namespace egret {

struct PolicyContext;

/// What the site makes of a waiting job, as of its last calculation.
struct SiteFactors {
  double priority;
  double fair_share;
};

using SiteFactorsOf = std::function<SiteFactors(const JobRequest&)>;

/// A queue order that the user has typed.
struct Formula {
  QueueOrder order;
  OrderBasis basis;
  bool reads_priority;
  bool reads_site;
  OrderBound bound{};
};

/// A mistake is an InputError with its position. `order` needs the context, which may be null for a check alone.
Formula read_formula(const std::string& text, const PolicyContext* context = nullptr);

/// The nodes, as far as a policy with no central queue deals with them.
class Hunters {
 public:
  virtual ~Hunters() = default;

  /// Uniform in [0, count).
  virtual int draw(int count) = 0;
  /// Whether this node has heard of a light node of the class.
  virtual bool knows_light_node(NodeId node, ClassId node_class) const = 0;
  /// Has `home` look for nodes like those of the allocation, and start the job once it has them. Nodes serve hunts
  /// of lower rank first, and those of one rank oldest first.
  virtual void hunt_like(const JobRequest& job, const Allocation& allocation, NodeId home, double rank) = 0;

  virtual void release(JobId job) = 0;
};

/// What the simulated world offers a policy.
class PolicyHost {
 public:
  virtual ~PolicyHost() = default;

  /// Starts the protocol on every node, with no central queue.
  virtual Hunters& start_hunters(gradient::Search search) = 0;
  /// Adds the searches' times and hops to the results.
  virtual void measure_allocations() = 0;
  /// Starts the user's program, and returns the policy that passes on its decisions.
  virtual std::unique_ptr<Policy> connect_external_policy() = 0;
  /// The same for a program that only picks the next job.
  virtual std::unique_ptr<Policy> connect_agent(PolicyContext& context) = 0;
};

inline const Parameter<std::string> kPredictor(
    {.name = "policy.predictor",
     .help = "Replaces the policy's own run-time estimate. Only oracle sees the future. A file holds a subclass of "
             "egret.Predictor.",
     .choices = {"request", "last-two", "oracle"},
     .is_file = true,
     .used_by = "by the backfilling policies and srtf; neuro-fuzzy reads it on a log"});

inline const Parameter<std::string> kPredictions(
    {.name = "policy.predictions",
     .help = "The same from a table of job_id and estimate, in seconds. A job that it lacks has its request.",
     .is_file = true,
     .used_by = "by the backfilling policies and srtf; neuro-fuzzy reads it on a log"});

/// Whether either of those is set.
inline bool replaces_predictor(const Settings& settings) {
  return settings.find(kPredictor) || settings.find(kPredictions);
}

inline const Parameter<std::int64_t> kDepth(
    {.name = "policy.depth",
     .help = "How many blocked jobs hold a reservation on each node. Unset: all for conservative, else 1.",
     .unit = "jobs",
     .max = 1e9,
     .used_by = "by the backfilling policies; neuro-fuzzy reads it on a log"});

inline const Parameter<std::string> kScore(
    {.name = "policy.score",
     .help = "A formula for the queue order, highest first, over wait, estimate, request, cores, nodes, gpus, memory, "
             "submit, priority, site_priority and fair_share.",
     .used_by = "by the backfilling baselines"});

inline const Parameter<bool> kTrials(
    {.name = "policy.trials",
     .help = "Whether a job may be run for a short time, stopped, and queued again with its place. Its work is then "
             "lost, so jobs must be able to start over.",
     .fallback = false,
     .used_by =
         "by the policies that let a job pass others: not by fcfs, slurm, external, or one with no central queue"});

inline const Parameter<bool> kPreempt(
    {.name = "policy.preempt",
     .help = "Whether the policy may save running jobs, which keep their work and go on later.",
     .fallback = false,
     .used_by = "by the policies that let a job pass others, and by external and agent"});

inline const Parameter<std::string> kResizeRule(
    {.name = "policy.resize",
     .help = "How running malleable jobs share the idle cores. With none they are only moldable. Unset: classifier for "
             "neuro-fuzzy, else equal.",
     .choices = {"equal", "none", "classifier"},
     .used_by = "with workload.malleable; classifier needs a policy that reads policy.size"});

struct ProgramSet;
struct HoldLog;
struct Site;

/// What a policy is made from. Only the oracle knows a true run time.
struct PolicyContext {
  const Cluster& cluster;
  const Settings& settings;
  std::uint64_t seed = 1;
  Seconds log_start = 0;                                          ///< The first submission.
  std::function<std::unique_ptr<Predictor>()> given_predictor{};  ///< The oracle, or the user's: see kPredictor.
  const ProgramSet* programs = nullptr;  ///< The descriptions behind the jobs, where they are subprograms.
  PolicyHost* host = nullptr;            ///< For a policy that needs the network or another program.
  const Site* site = nullptr;  ///< With the workload's names, valid for the whole run. Null if the run has no site.
  const Machine* machine = nullptr;  ///< For its pools and islands. Without it, all jobs have the whole machine.
  HoldLog* holds = nullptr;
  int cores = 0;                 ///< Of the island that the policy is for. 0: it has them all.
  SiteFactorsOf site_factors{};  ///< Set if `policy.score` names them.

  // Of the workload.
  bool has_gpus = false;
  bool has_moldable_jobs = false;  ///< Malleable ones count if nothing resizes them.
  bool classifies_sizes = false;   ///< See PolicyTraits.
  bool resizes_by_classifier = false;
  SizeLessonSink size_lessons{};
  Seconds save_cost = 0;
  Seconds restart_cost = 0;
};

/// The predictor that the settings name, else `own`. Null stands for the requests.
std::unique_ptr<Predictor> choose_predictor(PolicyContext& context, std::unique_ptr<Predictor> own);

/// Nothing without `policy.trials`. `predictor` may be null.
std::optional<TrialRules> trial_rules(const PolicyContext& context, const Predictor* predictor);

/// By `policy.size` and `policy.resize`. Nothing if each job is to run in the size in which it arrives.
std::optional<Sizing> choose_sizing(const PolicyContext& context);

/// A policy's own rules, with those that the user's parameters replace.
BackfillingRules with_settings(PolicyContext& context, BackfillingRules rules);
/// Backfilling by those. Under `policy.preempt`, a preemptive policy with their queue order.
std::unique_ptr<Policy> configure_backfilling(PolicyContext& context, BackfillingRules rules);
/// A preemptive policy, with the user's parameters.
std::unique_ptr<Policy> configure_preemptive(const PolicyContext& context, PreemptiveRules rules);

inline const Parameter<std::string> kStrategy(
    {.name = "policy.strategy",
     .help = "What fuzzy and neuro-fuzzy minimize. It chooses the queue order and the node class. Under any policy, "
             "carbon also puts jobs off until electricity is cleaner.",
     .fallback = "slowdown",
     .choices = {"slowdown", "time", "cost", "energy", "carbon"},
     .used_by = "by fuzzy and neuro-fuzzy"});

}  // namespace egret
