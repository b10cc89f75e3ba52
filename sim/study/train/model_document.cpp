#include "sim/study/train/model_document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <list>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "models/fuzzy/coherence.hpp"
#include "models/neurofuzzy/explanation.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/text_table.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

using fuzzy::FuzzyNumber;

constexpr int kHalfCut = FuzzyNumber::kCuts / 2;

std::vector<FuzzyNumber> assigned_values(const std::vector<std::string>& names,
                                         const std::vector<std::string>& assignments) {
  std::vector<FuzzyNumber> values(names.size());
  std::vector<bool> is_given(names.size());
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.rfind('=');
    if (equals == std::string::npos)
      throw InputError("--input {}: write NAME=VALUE, such as {}=0.5", quote(assignment), names[0]);
    const std::string name = assignment.substr(0, equals);
    const std::size_t index = blaming("--input", [&] { return index_of_name("indicator", name, names); });
    if (is_given[index]) throw InputError("--input: {} is given twice; keep one", quote(name));
    is_given[index] = true;
    values[index] = FuzzyNumber::parse(assignment.substr(equals + 1));
  }
  return values;
}

bool is_graded(const FuzzyNumber& number) { return number.support() != number.core(); }

std::string values_table(const char* kind, const std::vector<std::string>& names,
                         const std::vector<FuzzyNumber>& values) {
  const bool graded = std::ranges::any_of(values, is_graded);
  std::vector<std::vector<std::string>> rows{{kind, "value"}};
  if (graded) rows[0] = {kind, "support", "cut at 0.5", "core", "expected"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const FuzzyNumber& value = values[i];
    rows.push_back({names[i], to_text(value.support())});
    if (!graded || value.core().is_unknown()) continue;
    rows.back().insert(rows.back().end(), {to_text(value.cuts[kHalfCut]), to_text(value.core()),
                                           fmt::format("{:.3f}", value.expected_value())});
  }
  return text_table(rows, graded ? "<<<<<" : "<<");
}

std::string classification_text(const neurofuzzy::Classifier& classifier, const std::vector<FuzzyNumber>& values) {
  const auto inputs = map_to_vector(values, [](const FuzzyNumber& value) { return value.cuts[kHalfCut]; });
  std::vector<std::vector<std::string>> outputs{{"output", "value"}};
  for (const double value : classifier.predict(inputs)) {
    outputs.push_back({classifier.architecture().outputs[outputs.size() - 1], fmt::format("{:.3f}", value)});
  }
  std::string text = std::ranges::any_of(values, is_graded) ? "The classifier takes the cuts at 0.5.\n" : "";
  text += text_table(outputs, "<<") + "\nStrongest rules\n";
  for (const auto [rule, strength] : classifier.strongest_rules(inputs, 5)) {
    text += fmt::format("  {:.3f}  {}. {}\n", strength, rule + 1, rule_text(classifier, rule));
  }
  return text;
}

std::string constants_table(const neurofuzzy::NamedNumbers& plain, const neurofuzzy::NamedNumbers& with_trials) {
  std::map<std::string, std::vector<std::string>> by_name;
  for (const auto& [column, constants] : {std::pair{1, &plain}, {2, &with_trials}}) {
    for (const auto& [name, value] : *constants)
      by_name.try_emplace(name, std::vector<std::string>{name, "", ""}).first->second[column] = fmt::to_string(value);
  }
  std::vector<std::vector<std::string>> rows{{"Constant of the combination", "without trials", "with trials"}};
  for (const auto& [name, row] : by_name) rows.push_back(row);
  return text_table(rows, "<<<");
}

std::string classifier_heading(const std::string& name) {
  return name.empty() ? "" : fmt::format("Classifier {}\n", quote(name));
}

}  // namespace

void commit_text(SingleFile& file, std::string_view contents) {
  write_file(file.path(), contents);
  file.commit();
}

void refuse_overwriting(const std::filesystem::path& out, const RunSpec& spec) {
  refuse_inputs("", {out}, with_referenced(input_files(spec)));
}

std::string workload_settings_text(const RunSpec& spec) {
  std::string text;
  for (const auto& [name, value] : spec.settings.given()) {
    if (name.starts_with("workload.")) text += fmt::format("{}={}, ", name, to_text(value));
  }
  return text.empty() ? "" : fmt::format(" ({}seed {})", text, spec.seed);
}

bool draw_model_pictures(const fuzzy::json_text::Members& data, const std::vector<ModelPicture>& pictures) {
  std::vector<std::string> arguments;
  std::list<SingleFile> files;
  for (const auto& [kind, file] : pictures) {
    const std::string extension = boost::to_lower_copy(file.extension().string());
    if (extension != ".png" && extension != ".svg" && extension != ".pdf") {
      throw InputError("{}: a picture's name ends in .png, .svg or .pdf; rename it", file.string());
    }
    arguments.push_back(fmt::format("--{}={}", kind, files.emplace_back(file, FileKind::kPicture).path().string()));
  }
  const ScratchFolder scratch(std::filesystem::temp_directory_path());
  arguments.push_back(scratch.path() / "data.json");
  write_file(arguments.back(), fuzzy::json_text::object(data));
  if (run_python("model_plots", arguments) != 0) return false;
  for (SingleFile& file : files) file.commit();
  return true;
}

ModelDocument ModelDocument::load(const std::string& file, const std::vector<std::string>& indicators) {
  const JsonField root = load_json(file);
  if (root.find("characteristics")) {
    fuzzy::EvaluationModel evaluation = fuzzy::read_evaluation_model(root, indicators);
    return {evaluation, {}, evaluation.description()};
  }
  if (const auto several = root.find("classifiers")) {
    ModelDocument model;
    root.expect_format(1);
    if (const auto text = root.find("description")) model.description = text->text();
    for (const auto& [name, field] : several->members())
      model.classifiers.emplace_back(name, neurofuzzy::read_classifier(field));
    if (model.classifiers.empty()) several->fail("there is none; train the model again");
    return model;
  }
  if (!root.find("evaluation") && !root.find("classifier")) {
    root.fail(R"(this is no model; one has "characteristics", or an "evaluation" and a "classifier")");
  }
  const neurofuzzy::Model model = neurofuzzy::read_model(root, indicators);
  return {model.evaluation,
          {{"", model.classifier}},
          model.description,
          model.trained_on,
          neurofuzzy::written_rules(root.at("classifier"), model.classifier.architecture()),
          model.combination,
          model.trial_combination};
}

std::string ModelDocument::describe() const {
  std::vector<std::string> sections;
  if (!description.empty()) sections.push_back(description + '\n');
  for (const neurofuzzy::TrainingRecord& record : trained_on) {
    sections.push_back(fmt::format("Trained on {}, {}: {}, {} of {}\n", record.workload, record.window,
                                   counted(record.examples, "example"), counted(record.epochs, "epoch"),
                                   record.method));
  }
  if (evaluation) sections.push_back(fuzzy::describe(*evaluation));
  for (const auto& [name, classifier] : classifiers)
    sections.push_back(classifier_heading(name) + neurofuzzy::describe(classifier, written_rules));
  if (!combination.empty() || !trial_combination.empty())
    sections.push_back(constants_table(combination, trial_combination));
  return fmt::format("{}", fmt::join(sections, "\n"));
}

bool ModelDocument::draw(const std::string& structure_file, const std::string& terms_file) const {
  fuzzy::json_text::Members data;
  std::vector<ModelPicture> pictures;
  if (!structure_file.empty()) {
    if (!evaluation) throw InputError("--draw needs an evaluation model, and this file has none");
    data.emplace_back("structure", fuzzy::structure_json_text(*evaluation));
    pictures.push_back({"structure", structure_file});
  }
  if (!terms_file.empty()) {
    if (classifiers.size() != 1)
      throw InputError("--draw-terms needs a file with one classifier, not {}", classifiers.size());
    data.emplace_back("classifier", to_json_text(classifiers.front().second));
    pictures.push_back({"terms", terms_file});
  }
  return pictures.empty() || draw_model_pictures(data, pictures);
}

std::string ModelDocument::evaluate(const std::vector<std::string>& assignments) const {
  std::vector<std::string> sections;
  std::vector<FuzzyNumber> values;
  if (evaluation) {
    const std::vector<FuzzyNumber> given = assigned_values(evaluation->indicators(), assignments);
    values = evaluation->evaluate(given);
    sections = {values_table("indicator", evaluation->indicators(), given),
                values_table("characteristic", evaluation->characteristic_names(), values)};
  }
  for (const auto& [name, classifier] : classifiers) {
    if (!evaluation)
      values = assigned_values(map_to_vector(classifier.architecture().inputs, &neurofuzzy::Input::name), assignments);
    sections.push_back(classifier_heading(name) + classification_text(classifier, values));
  }
  return fmt::format("{}", fmt::join(sections, "\n"));
}

}  // namespace egret
