#include "models/policies/policy_context.hpp"

#include "models/policies/built_in.hpp"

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

const Parameter<std::string> kSize(
    {.name = "policy.size",
     .help = "How a moldable job gets its size. Unset: classifier for neuro-fuzzy, else logged.",
     .choices = {"logged", "largest", "earliest-finish", "classifier"},
     .used_by = "on moldable jobs, by fcfs, the backfilling policies and those that save jobs"});

std::unique_ptr<Policy> preemptive_like(PolicyContext& context, BackfillingRules rules) {
  const Settings& settings = context.settings;
  if (const auto text = settings.find(kScore)) rules.queue_order = read_formula(*text, &context).order;
  const Seconds trial = settings.get(kTrials) ? settings.get(kTrialLength) : 0;
  auto predictor = choose_predictor(context, std::move(rules.predictor));
  return configure_preemptive(context, {make_preemptive_order(rules.queue_order, trial), std::move(predictor)});
}

}  // namespace

std::optional<Sizing> choose_sizing(const PolicyContext& context) {
  const Settings& settings = context.settings;
  const std::string name = !context.has_moldable_jobs
                               ? "logged"
                               : settings.find(kSize).value_or(context.classifies_sizes ? "classifier" : "logged");
  const bool resizes = context.resizes_by_classifier;
  if (resizes) settings.find(kResizeRule);
  if (name == "logged" && !resizes) return std::nullopt;
  const auto classifier = resizes || name == "classifier"
                              ? make_size_classifier(context.cluster, settings, resizes, context.size_lessons)
                              : nullptr;
  std::shared_ptr<SizeRule> molds;
  if (name == "classifier") molds = classifier;
  if (name == "largest") molds = make_largest_size();
  if (name == "earliest-finish") molds = std::make_shared<EarliestFinish>(context.cluster);
  return Sizing(molds, resizes ? classifier : nullptr);
}

std::unique_ptr<Predictor> choose_predictor(PolicyContext& context, std::unique_ptr<Predictor> own) {
  const auto name = context.settings.find(kPredictor);
  if (name && context.settings.find(kPredictions))
    throw InputError("policy.predictor and policy.predictions each give the estimates; set one of them");
  if (name == "request") return nullptr;
  if (name == "last-two") return make_last_two_predictor(own && own->revises());
  return replaces_predictor(context.settings) ? context.given_predictor() : std::move(own);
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
  if (!rules.sizing) rules.sizing = choose_sizing(context);
  if (rules.head_choice.choose) return rules;
  rules.depth = static_cast<int>(context.settings.find(kDepth).value_or(rules.depth));
  if (const auto text = rules.priority ? std::nullopt : context.settings.find(kScore)) {
    const Formula formula = read_formula(*text, &context);
    const bool keeps_backfill_order = rules.backfill_order && !rules.queue_order;
    rules.order_basis = keeps_backfill_order ? std::min(rules.order_basis, formula.basis) : formula.basis;
    rules.queue_order = formula.order;
    rules.bounds[kQueueOrder] = formula.bound;
    if (!keeps_backfill_order) {
      rules.backfill_order = formula.order;
      rules.bounds[kBackfillOrder] = formula.bound;
    }
  }
  const bool has_order = rules.queue_order || rules.backfill_order || rules.priority;
  if (has_order) rules.starvation = context.settings.find(kStarvation).value_or(rules.starvation);
  return rules;
}

std::unique_ptr<Policy> configure_backfilling(PolicyContext& context, BackfillingRules rules) {
  const bool has_queue_order = !rules.priority && !rules.head_choice.choose;
  if (has_queue_order && context.settings.get(kPreempt)) return preemptive_like(context, std::move(rules));
  return make_backfilling(context.cluster, with_settings(context, std::move(rules)));
}

std::unique_ptr<Policy> configure_preemptive(const PolicyContext& context, PreemptiveRules rules) {
  rules.starvation = context.settings.find(kStarvation).value_or(kNever);
  rules.restart = context.restart_cost;
  rules.sizing = choose_sizing(context);
  return make_preemptive(context.cluster, std::move(rules));
}

}  // namespace egret
