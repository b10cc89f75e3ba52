#include "models/policies/fuzzy/constants.hpp"

#include "models/core/containers.hpp"
#include "models/policies/policy_context.hpp"
#include "models/presets/presets.hpp"

namespace egret {
namespace {

enum class Need : std::uint8_t { kAlways, kTrials, kClasses };

struct Constant {
  Constant(std::string name, double CombinationConstants::* place, const std::string& help, double least, double most,
           Need when = Need::kAlways)
      : key(name.substr(name.find('.') + 1)),
        member(place),
        need(when),
        parameter({.name = std::move(name),
                   .help = help + " Unset: the model's.",
                   .min = least,
                   .max = most,
                   .used_by = place == &CombinationConstants::patience ? "by fuzzy and neuro-fuzzy, on a log"
                              : when == Need::kAlways ? "by fuzzy and neuro-fuzzy, on a log and without policy.preempt"
                              : when == Need::kTrials ? "by fuzzy and neuro-fuzzy, with policy.trials"
                                                      : "with policy.trials, by a classifier with run-time classes"}) {}

  std::string key;  ///< In a model file.
  double CombinationConstants::* member;
  Need need;
  Parameter<double> parameter;
};

using Constants = CombinationConstants;

const std::vector<Constant> kConstants{
    {"policy.patience", &Constants::patience,
     "How long fuzzy and neuro-fuzzy let a job be overtaken, in multiples of its pool's time scale plus its longest "
     "backlog. Lower shortens the longest wait and raises the mean slowdown.",
     0.01, 1e6},
    {"combination.least_patience", &Constants::least_patience,
     "The share of that patience which holds where all jobs are narrow.", 0.01, 1e6},
    {"combination.patience_by_width", &Constants::patience_by_width,
     "What is added to that share where jobs are as wide as their pool.", 0, 1e6},
    {"combination.brief_time", &Constants::brief_time, "A job that typically ends within so many seconds is pressing.",
     0, 1e9},
    {"combination.probe_urgency", &Constants::probe_urgency,
     "So is the first job of a burst whose urgencies add up to this.", 0, 1e9},
    {"combination.pressing_lead", &Constants::pressing_lead,
     "A pressing job goes before those that are overdue by fewer patiences than this.", 0, 1e6},
    {"combination.typical_time_exponent", &Constants::typical_time_exponent,
     "How much the typical run time lowers a score.", 0, 10},
    {"combination.mean_time_exponent", &Constants::mean_time_exponent, "How much the mean run time lowers a score.", 0,
     10},
    {"combination.width_exponent", &Constants::width_exponent, "How much the cores lower a score.", 0, 10},
    {"combination.head_start", &Constants::head_start, "The time scales of wait with which every job is credited.", 0,
     1e6},
    {"combination.wide_job_impatience", &Constants::wide_job_impatience,
     "The share of its patience that a job as wide as its pool needs for draining it.", 0, 1},
    {"combination.risk_window", &Constants::risk_window,
     "The patiences from the head's submission within which a job that may delay it must end.", 0, 1e6},
    {"combination.estimate_margin", &Constants::estimate_margin,
     "The mean run times within which a running job is counted on to end.", 0.01, 1e6},
    {"combination.gap_discount", &Constants::gap_discount, "How much a longer gap shortens the head's expected delay.",
     0, 1e6},
    {"combination.congestion_charge", &Constants::congestion_charge,
     "The weight of what a backfilled job costs the other blocked jobs.", 0, 1e6},
    {"combination.idle_core_urgency", &Constants::idle_core_urgency,
     "The urgency of using the whole machine where it would stand idle.", 0, 1e6},
    {"combination.least_head_urgency", &Constants::least_head_urgency, "What is added to the head's urgency.", 0, 1e6},
    {"combination.least_gap", &Constants::least_gap,
     "The time scales that are added to the gap before the head's start.", 0, 1e6},
    {"combination.trial_width_charge", &Constants::trial_width_charge,
     "A trial's score is divided by 1 plus this times its share of the machine.", 0, 1e6, Need::kTrials},
    {"combination.trial_overhead", &Constants::trial_overhead,
     "The seconds that a trial is charged beyond its expected length. More makes trials longer and rarer.", 0, 1e6,
     Need::kClasses},
    {"combination.longest_trial", &Constants::longest_trial, "No trial reaches into a class beyond this many seconds.",
     0, 1e9, Need::kClasses},
    {"combination.least_trial_chance", &Constants::least_trial_chance,
     "A job gets no trial within which it is less likely than this to end.", 0, 1, Need::kClasses},
    {"combination.trial_optimism", &Constants::trial_optimism, "Multiplies the urgency of ending within a trial.", 0,
     1e6, Need::kClasses}};

}  // namespace

void check_constants(const JsonField& model_file) {
  const std::vector<std::string> keys = map_to_vector(kConstants, &Constant::key);
  for (const std::string_view section : {neurofuzzy::kCombinationKey, neurofuzzy::kTrialCombinationKey}) {
    const auto given = model_file.find(section);
    if (!given) continue;
    given->allow_keys(keys);
    for (const Constant& constant : kConstants) {
      const ParameterInfo& range = find_parameter(constant.parameter.name());
      if (const auto value = given->find(constant.key)) value->number(range.min, range.max);
    }
  }
}

CombinationConstants combination_constants(const Settings& settings, const neurofuzzy::Model* model, bool has_trials,
                                           bool has_classes) {
  const JsonField document = load_preset("job-classifier.json");
  const JsonField preset = document.at(has_trials ? neurofuzzy::kTrialCombinationKey : neurofuzzy::kCombinationKey);
  neurofuzzy::NamedNumbers own;
  if (model != nullptr) own = has_trials ? model->trial_combination : model->combination;

  const Need served = !has_trials ? Need::kAlways : has_classes ? Need::kClasses : Need::kTrials;
  CombinationConstants constants;
  for (const Constant& constant : kConstants) {
    if (constant.need > served) continue;
    // One that only trials use can mean nothing else, in whichever section it stands.
    if (constant.need != Need::kAlways && model != nullptr && model->combination.contains(constant.key))
      own.emplace(constant.key, model->combination.at(constant.key));
    const auto in_model = own.find(constant.key);
    constants.*constant.member =
        settings.find(constant.parameter)
            .value_or(in_model != own.end() ? in_model->second : preset.at(constant.key).number());
  }
  return constants;
}

}  // namespace egret
