#include "sim/train/learning_curve.hpp"

#include <fmt/core.h>

#include "models/fuzzy/json_text.hpp"
#include "sim/run/text_table.hpp"

namespace egret {

using neurofuzzy::Epoch;
using neurofuzzy::Errors;

std::string epoch_header() { return "epoch  training error  worst example  validation error\n"; }

std::string epoch_line(const Epoch& epoch) {
  return fmt::format("{:5}  {:14.5f}  {:13.5f}  {:16.5f}\n", epoch.number, epoch.training.mean, epoch.training.worst,
                     epoch.validation->mean);
}

std::string validation_table(const std::vector<std::string>& outputs, const neurofuzzy::TrainingHistory& history) {
  const auto cell = [](const std::optional<double>& error) {
    return error ? fmt::format("{:.5f}", *error) : "no data";
  };
  std::vector<std::vector<std::string>> rows{{"validation error", "before", "after"}};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    rows.push_back({outputs[i], cell(history.epochs.front().validation->by_output[i]),
                    cell(history.epochs.back().validation->by_output[i])});
  }
  return text_table(rows, "<>>");
}

std::string learning_curve_csv(const std::vector<std::string>& outputs, const neurofuzzy::TrainingHistory& history) {
  std::string text = "epoch,sample,mean_error,worst_error,";
  for (const std::string& output : outputs) text += output + ',';
  text += "format_version\n";
  const auto add_row = [&](int epoch, const char* sample, const Errors& errors) {
    text += fmt::format("{},{},{},{},", epoch, sample, errors.mean, errors.worst);
    for (const auto& error : errors.by_output) text += error ? fmt::format("{},", *error) : ",";
    text += "1\n";
  };
  for (const Epoch& epoch : history.epochs) {
    add_row(epoch.number, "training", epoch.training);
    add_row(epoch.number, "validation", *epoch.validation);
  }
  return text;
}

std::string learning_curve_json(const std::vector<std::string>& outputs, const neurofuzzy::TrainingHistory& history) {
  namespace json = fuzzy::json_text;
  std::vector<std::string> curves;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    std::vector<std::string> training, validation;
    for (const Epoch& epoch : history.epochs) {
      if (const auto error = epoch.training.by_output[i]) training.push_back(json::number(*error));
      if (const auto error = epoch.validation->by_output[i]) validation.push_back(json::number(*error));
    }
    curves.push_back(json::object({{"output", json::text(outputs[i])},
                                   {"training", json::list(training)},
                                   {"validation", json::list(validation)}}));
  }
  return json::list(curves);
}

}  // namespace egret
