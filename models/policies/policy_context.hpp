#pragma once

#include <memory>

#include "models/core/parameter.hpp"
#include "models/policies/backfill/backfilling.hpp"

namespace egret {

inline const Parameter<std::string> kPredictor(
    {.name = "policy.predictor",
     .help = "Replaces the policy's own run-time estimate. Only oracle sees the future.",
     .choices = {"request", "last-two", "oracle"},
     .used_by = "by the backfilling policies; neuro-fuzzy reads it on a log"});

inline const Parameter<std::int64_t> kDepth(
    {.name = "policy.depth",
     .help = "How many blocked jobs hold a reservation. Unset: all for conservative, else 1.",
     .unit = "jobs",
     .max = 1e9,
     .used_by = "by the backfilling policies; neuro-fuzzy reads it on a log"});

inline const Parameter<std::string> kScore(
    {.name = "policy.score",
     .help = "A formula for the queue order, highest first, over wait, estimate, request, cores, nodes, gpus, memory, "
             "submit and priority.",
     .used_by = "by the backfilling baselines"});

inline const Parameter<bool> kTrials(
    {.name = "policy.trials",
     .help = "Whether a job may be run for a short time, stopped, and queued again with its place. Its work is then "
             "lost, so jobs must be able to start over.",
     .fallback = false,
     .used_by =
         "by the policies that let a job pass others: not by fcfs, slurm, external, or one with no central queue"});

struct ProgramSet;
struct Site;
class PolicyHost;

/// What a policy is made from. Only the oracle knows a true run time.
struct PolicyContext {
  const Cluster& cluster;
  const Settings& settings;
  std::uint64_t seed = 1;
  Seconds log_start = 0;                 ///< The first submission.
  std::unique_ptr<Predictor> oracle{};   ///< The engine provides it when `policy.predictor` asks for it.
  const ProgramSet* programs = nullptr;  ///< The descriptions behind the jobs, where they are subprograms.
  PolicyHost* host = nullptr;            ///< For a policy that needs the network or another program.
  const Site* site = nullptr;  ///< With the workload's names, valid for the whole run. Null if the run has no site.
};

/// The predictor that `policy.predictor` names, else `own`. Null stands for the requests.
std::unique_ptr<Predictor> choose_predictor(PolicyContext& context, std::unique_ptr<Predictor> own);

/// Nothing without `policy.trials`. `predictor` may be null.
std::optional<TrialRules> trial_rules(const Settings& settings, const Predictor* predictor);

/// A policy's own rules, with those that the user's parameters replace.
BackfillingRules with_settings(PolicyContext& context, BackfillingRules rules);
/// Backfilling by those.
std::unique_ptr<Policy> configure_backfilling(PolicyContext& context, BackfillingRules rules);

}  // namespace egret
