#pragma once

#include "models/core/parameter.hpp"
#include "models/neurofuzzy/model.hpp"
#include "models/policies/fuzzy/machine_pace.hpp"

namespace egret {

/// The numbers of the combination step. README.md has their equations, and constants.cpp their meanings.
struct CombinationConstants {
  double patience = 0;
  double least_patience = 0;
  double patience_by_width = 0;
  double brief_time = 0;
  double probe_urgency = 0;
  double pressing_lead = 0;
  double typical_time_exponent = 0;
  double mean_time_exponent = 0;
  double width_exponent = 0;
  double head_start = 0;
  double wide_job_impatience = 0;
  double risk_window = 0;
  double estimate_margin = 0;
  double gap_discount = 0;
  double congestion_charge = 0;
  double idle_core_urgency = 0;
  double least_head_urgency = 0;
  double least_gap = 0;

  double trial_width_charge = 0;
  double trial_overhead = 0;
  double trial_optimism = 0;
  double longest_trial = 0;
  double least_trial_chance = 0;

  /// Wide jobs leave cores idle, so where they are usual, waits are longer than the backlog says.
  Seconds patience_at(const PoolPaces::Pace& pace) const {
    return patience * (least_patience + patience_by_width * pace.usual_share) *
           (pace.time_scale + pace.longest_backlog);
  }
};

/// Refuses a name or a value that is none of them.
void check_constants(const JsonField& model_file);

/// Each comes from its parameter, else from the model, else from the preset job-classifier.json. Those that only
/// trials or only run-time classes use are read only then.
CombinationConstants combination_constants(const Settings& settings, const neurofuzzy::Model* model, bool has_trials,
                                           bool has_classes);

}  // namespace egret
