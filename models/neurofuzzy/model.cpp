#include "models/neurofuzzy/model.hpp"

#include <limits>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/fuzzy/json_text.hpp"

namespace egret::neurofuzzy {
namespace {

constexpr int kModelFormat = 2;

TrainingRecord read_training_record(const JsonField& field) {
  field.allow_keys({"workload", "sha256", "window", "method", "examples", "epochs"});
  constexpr auto kMost = std::numeric_limits<std::int64_t>::max();
  return {field.at("workload").text(),
          field.at("sha256").text(),
          field.at("window").text(),
          field.at("method").text(),
          field.at("examples").integer(0, kMost),
          field.at("epochs").integer(0, kMost)};
}

std::string training_record_json(const TrainingRecord& record) {
  using fuzzy::json_text::text;
  return fuzzy::json_text::object({{"workload", text(record.workload)},
                                   {"sha256", text(record.sha256)},
                                   {"window", text(record.window)},
                                   {"method", text(record.method)},
                                   {"examples", std::to_string(record.examples)},
                                   {"epochs", std::to_string(record.epochs)}});
}

NamedNumbers read_numbers(const JsonField& file, std::string_view key) {
  NamedNumbers numbers;
  for (const auto& [name, field] : file.members(key)) numbers[name] = field.number();
  return numbers;
}

std::string numbers_json(const NamedNumbers& numbers) {
  fuzzy::json_text::Members members;
  for (const auto& [name, value] : numbers) members.emplace_back(name, fuzzy::json_text::number(value));
  return fuzzy::json_text::object(members);
}

/// The same characteristics, in the order of the classifier's inputs.
fuzzy::EvaluationModel match_inputs(const fuzzy::EvaluationModel& evaluation, const std::vector<Input>& inputs,
                                    const JsonField& place) {
  const std::vector<std::string> names = evaluation.characteristic_names();
  auto ordered = map_to_vector(inputs, [&](const Input& input) {
    return evaluation
        .characteristics()[blaming(place, [&] { return index_of_name("characteristic", input.name, names); })];
  });
  for (const std::string& name : names) {
    if (std::ranges::count(inputs, name, &Input::name) > 0) continue;
    place.fail(
        fmt::format("the characteristic {} is evaluated but is no input; add it here, or remove it", quote(name)));
  }
  return {std::move(ordered), evaluation.indicators(), evaluation.description()};
}

}  // namespace

Model read_model(const JsonField& file, const std::vector<std::string>& indicators) {
  file.expect_format(kModelFormat);
  if (file.find("characteristics")) {
    file.fail(R"(this is an evaluation model alone; put it under "evaluation", beside a "classifier")");
  }
  file.allow_keys({"format_version", "description", "trained_on", "evaluation", "classifier",
                   std::string(kCombinationKey), std::string(kTrialCombinationKey)});
  const fuzzy::EvaluationModel evaluation = fuzzy::read_evaluation_model(file.at("evaluation"), indicators);
  Classifier classifier = read_classifier(file.at("classifier"));
  Model model{match_inputs(evaluation, classifier.architecture().inputs, file.at("classifier").at("inputs")),
              std::move(classifier)};
  if (const auto description = file.find("description")) model.description = description->text();
  model.trained_on = map_to_vector(file.items("trained_on"), read_training_record);
  model.combination = read_numbers(file, kCombinationKey);
  model.trial_combination = read_numbers(file, kTrialCombinationKey);
  return model;
}

std::string to_json_text(const Model& model) {
  const std::vector<std::string> records = map_to_vector(model.trained_on, training_record_json);
  return fuzzy::json_text::object({{"format_version", std::to_string(kModelFormat)},
                                   {"description", fuzzy::json_text::text(model.description)},
                                   {"trained_on", fuzzy::json_text::list(records)},
                                   {"evaluation", fuzzy::to_json_text(model.evaluation)},
                                   {"classifier", to_json_text(model.classifier)},
                                   {std::string(kCombinationKey), numbers_json(model.combination)},
                                   {std::string(kTrialCombinationKey), numbers_json(model.trial_combination)}}) +
         '\n';
}

}  // namespace egret::neurofuzzy
