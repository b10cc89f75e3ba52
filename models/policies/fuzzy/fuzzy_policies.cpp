#include "models/policies/fuzzy/fuzzy_policies.hpp"

#include "models/presets/presets.hpp"

namespace egret {
namespace {

const Parameter<std::string> kEvaluation(
    {.name = "policy.evaluation",
     .help = "The evaluation model of the fuzzy policy. Unset: the preset job-evaluation.json.",
     .is_file = true,
     .used_by = "by the policy fuzzy, with no policy.predictor; neuro-fuzzy reads policy.model"});

const Parameter<std::string> kConvolution(
    {.name = "policy.convolution",
     .help = "How evaluations merge: by the paper's med, or by weighted means.",
     .fallback = "med",
     .choices = {"med", "mean"},
     .used_by = "by fuzzy and neuro-fuzzy, on a log and with no policy.predictor"});

const Parameter<bool> kLearning({.name = "policy.learning",
                                 .help = "Whether neuro-fuzzy learns from each finished job. False freezes its model.",
                                 .fallback = true,
                                 .used_by = "by neuro-fuzzy, on a log and with no policy.predictor"});

const Parameter<std::string> kLearningMethod(
    {.name = "policy.learning_method",
     .help = "How it learns: by the paper's back-propagation, or with AdaGrad's steps.",
     .fallback = "adagrad",
     .choices = neurofuzzy::method_names(),
     .used_by = "by neuro-fuzzy while it learns from a log"});

const Parameter<double> kLearningRate(
    {.name = "policy.learning_rate",
     .help = "The size of its steps: the paper's eta. Unset: 0.5 for adagrad, 0.03 for backprop.",
     .max = 1,
     .used_by = "by neuro-fuzzy while it learns from a log"});

/// A policy's own predictor is not made where `policy.predictor` replaces it, so that its settings are not read.
/// This takes its place, and tells choose_predictor() that estimates are to be revised.
std::unique_ptr<Predictor> stand_in() { return make_last_two_predictor(/*revises=*/true); }

std::unique_ptr<Predictor> own_fuzzy_predictor(const PolicyContext& context) {
  const JsonDocument document = load_file_or_preset(context.settings.find(kEvaluation), "job-evaluation.json");
  fuzzy::EvaluationModel model = read_job_evaluation(document.root());
  model.use_weighted_means(context.settings.get(kConvolution) == "mean");
  return make_fuzzy_predictor(context.cluster, std::move(model));
}

/// Only trials use the run-time classes, and only training needs them besides.
std::unique_ptr<Predictor> own_classifier(const PolicyContext& context, neurofuzzy::Model model, ExampleSink sink,
                                          RunTimeClasses::Terms trial_terms) {
  const Settings& settings = context.settings;
  if (!sink && settings.peek(kTrials.name()) != ParameterValue(true))
    model.classifier = model.classifier.without(RunTimeClasses(model.classifier.architecture()).outputs());
  const auto learning = settings.get(kLearning) ? std::optional(online_learning(settings)) : std::nullopt;
  return make_classifier_predictor(context.cluster, std::move(model), learning, std::move(sink), trial_terms);
}

}  // namespace

neurofuzzy::Model starting_model(const Settings& settings) {
  const JsonDocument document = load_file_or_preset(settings.find(kModel), "job-classifier.json");
  neurofuzzy::Model model = read_job_model(document.root());
  model.evaluation.use_weighted_means(settings.get(kConvolution) == "mean");
  return model;
}

neurofuzzy::LearningOptions online_learning(const Settings& settings) {
  const bool is_papers = settings.get(kLearningMethod) == "backprop";
  return {.method = is_papers ? neurofuzzy::Method::kBackprop : neurofuzzy::Method::kAdagrad,
          .rate = settings.find(kLearningRate).value_or(is_papers ? 0.03 : 0.5),
          .shape_share = 0.02,
          .damping = 0.004,
          .forgetting = 1e-4};
}

std::unique_ptr<Policy> make_fuzzy_policy(PolicyContext& context) {
  auto predictor = context.settings.find(kPredictor) ? stand_in() : own_fuzzy_predictor(context);
  return configure_backfilling(context, combination_rules(context.cluster, context.settings, std::move(predictor)));
}

std::unique_ptr<Predictor> make_neuro_fuzzy_predictor(const PolicyContext& context, ExampleSink sink) {
  return own_classifier(context, starting_model(context.settings), std::move(sink), {});
}

std::unique_ptr<Policy> make_neuro_fuzzy_policy(PolicyContext& context, ExampleSink sink) {
  const Settings& settings = context.settings;
  if (settings.find(kPredictor))
    return configure_backfilling(context, combination_rules(context.cluster, settings, stand_in()));
  neurofuzzy::Model model = starting_model(settings);
  const bool has_classes = !RunTimeClasses(model.classifier.architecture()).empty();
  const CombinationConstants constants = combination_constants(settings, &model, has_classes);
  auto predictor = own_classifier(
      context, std::move(model), std::move(sink),
      {constants.trial_overhead, constants.trial_optimism, constants.longest_trial, constants.least_trial_chance});
  return configure_backfilling(context, combination_rules(context.cluster, settings, std::move(predictor), constants));
}

}  // namespace egret
