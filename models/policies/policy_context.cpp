#include "models/policies/policy_context.hpp"

namespace egret {
namespace {

const Parameter<double> kStarvation(
    {.name = "policy.starvation",
     .help = "Jobs that have waited this long go first, oldest first. Unset: no threshold.",
     .unit = "s",
     .used_by = "by a policy with an order other than arrival, such as sjf, easy-sjbf or neuro-fuzzy, on a log"});

const Parameter<double> kTrialWaste(
    {.name = "policy.trial_waste",
     .help =
         "The share of all work that stopped trials may waste. A run counts as at least a week of the whole machine.",
     .fallback = TrialRules().most_waste,
     .max = 1,
     .used_by = "with policy.trials"});

const Parameter<double> kTrialLength(
    {.name = "policy.trial_length",
     .help = "How long a trial lasts under the plain rule.",
     .unit = "s",
     .fallback = TrialRules().plain_length,
     .min = 1,
     .used_by = "with policy.trials, where no classifier with run-time classes chooses the length"});

}  // namespace

std::unique_ptr<Predictor> choose_predictor(PolicyContext& context, std::unique_ptr<Predictor> own) {
  const auto name = context.settings.find(kPredictor);
  if (name == "request") return nullptr;
  if (name == "last-two") return make_last_two_predictor(own && own->revises());
  if (name == "oracle") return std::move(context.oracle);
  return own;
}

std::optional<TrialRules> trial_rules(const PolicyContext& context, const Predictor* predictor) {
  const Settings& settings = context.settings;
  if (!settings.get(kTrials)) return std::nullopt;
  TrialRules rules{.most_waste = settings.get(kTrialWaste), .cores = context.cores};
  if (predictor == nullptr || !predictor->chooses_trials()) rules.plain_length = settings.get(kTrialLength);
  return rules;
}

BackfillingRules with_settings(PolicyContext& context, BackfillingRules rules) {
  rules.predictor = choose_predictor(context, std::move(rules.predictor));
  rules.trials = trial_rules(context, rules.predictor.get());
  if (rules.head_choice.choose) return rules;
  rules.depth = static_cast<int>(context.settings.find(kDepth).value_or(rules.depth));
  if (const auto text = rules.priority ? std::nullopt : context.settings.find(kScore)) {
    const Formula formula = read_formula(*text, &context);
    const bool keeps_backfill_order = rules.backfill_order && !rules.queue_order;
    rules.order_basis = keeps_backfill_order ? std::min(rules.order_basis, formula.basis) : formula.basis;
    rules.queue_order = formula.order;
    if (!keeps_backfill_order) rules.backfill_order = formula.order;
  }
  const bool has_order = rules.queue_order || rules.backfill_order || rules.priority;
  if (has_order) rules.starvation = context.settings.find(kStarvation).value_or(rules.starvation);
  return rules;
}

std::unique_ptr<Policy> configure_backfilling(PolicyContext& context, BackfillingRules rules) {
  return make_backfilling(context.cluster, with_settings(context, std::move(rules)));
}

}  // namespace egret
