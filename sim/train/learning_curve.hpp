#pragma once

#include <string>
#include <vector>

#include "models/neurofuzzy/training.hpp"

/// The ways in which `egret train` shows the errors of its epochs.
namespace egret {

/// The header of epoch_line().
std::string epoch_header();
std::string epoch_line(const neurofuzzy::Epoch& epoch);

/// Each output's validation error before and after.
std::string validation_table(const std::vector<std::string>& outputs, const neurofuzzy::TrainingHistory& history);

std::string learning_curve_csv(const std::vector<std::string>& outputs, const neurofuzzy::TrainingHistory& history);

/// The "curves" of scripts/egret/model_plots.py.
std::string learning_curve_json(const std::vector<std::string>& outputs, const neurofuzzy::TrainingHistory& history);

}  // namespace egret
