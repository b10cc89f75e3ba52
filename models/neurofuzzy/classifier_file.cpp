#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/fuzzy/evaluation_model.hpp"
#include "models/fuzzy/json_text.hpp"
#include "models/neurofuzzy/classifier.hpp"
#include "models/neurofuzzy/explanation.hpp"

namespace egret::neurofuzzy {
namespace {

namespace json_text = fuzzy::json_text;

constexpr double kLargestParameter = 1e12;
const std::vector<std::string> kNormNames{"product", "minimum", "lukasiewicz"};

std::vector<JsonField> sized_items(const JsonField& list, int least, int most) {
  std::vector<JsonField> items = list.items();
  if (std::ssize(items) < least || std::ssize(items) > most) {
    list.fail(fmt::format("list from {} to {} of them, not {}", least, most, items.size()));
  }
  return items;
}

/// An input, a term or an output is a name, or an object with a name and more.
std::vector<std::string> read_names(const std::vector<JsonField>& items, const std::vector<std::string>& keys) {
  std::vector<std::string> names;
  for (const JsonField& item : items) {
    if (!item.is_text()) item.allow_keys(keys);
    names.push_back(fuzzy::read_name(item.is_text() ? item : item.at("name"), names));
  }
  return names;
}

std::optional<JsonField> detail(const JsonField& item, std::string_view key) {
  return item.is_text() ? std::nullopt : item.find(key);
}

void read_parameter(const JsonField& item, std::string_view key, double& value, double least = -kLargestParameter) {
  if (const auto given = detail(item, key)) value = given->number(least, kLargestParameter);
}

std::vector<Input> read_inputs(const JsonField& list) {
  const std::vector<JsonField> items = sized_items(list, 1, Architecture::kMaxInputs);
  std::vector<Input> inputs;
  for (const std::string& name : read_names(items, {"name", "terms", "weight"})) {
    const JsonField& item = items[inputs.size()];
    inputs.push_back({name});
    if (const auto weight = detail(item, "weight")) inputs.back().weight = weight->number(0, 1);
    if (const auto terms = detail(item, "terms")) {
      inputs.back().terms = read_names(sized_items(*terms, 2, Architecture::kMaxTerms), {"name", "a", "b"});
    }
  }
  return inputs;
}

int index_of(const std::string& name, const std::vector<std::string>& names, const char* kind, const JsonField& place) {
  return static_cast<int>(blaming(place, [&] { return index_of_name(kind, name, names); }));
}

/// Its conditions come in the order of the inputs, so that the order of the keys changes no bit of a result.
Premise read_premise(const JsonField& rule, const std::vector<Input>& inputs, bool for_grid) {
  rule.allow_keys({"if", "then", "description"});
  const std::vector<std::string> names = map_to_vector(inputs, &Input::name);
  Premise premise;
  for (const auto& [name, condition] : rule.at("if").members()) {
    const int input = index_of(name, names, "input", condition);
    if (condition.is_object()) {
      if (for_grid)
        condition.fail(R"(a grid's rules share each input's "weight"; set it there, or set "grid" to false)");
      condition.allow_keys({"is", "weight"});
    }
    const auto term =
        static_cast<int>((condition.is_object() ? condition.at("is") : condition).choice(inputs[input].terms));
    const auto weight = detail(condition, "weight");
    premise.push_back({input, term, weight ? weight->number(0, 1) : inputs[input].weight});
  }
  std::ranges::sort(premise, {}, &Condition::input);
  return premise;
}

void check_grid_size(const JsonField& field, const std::vector<Input>& inputs) {
  double rules = 1;
  for (const Input& input : inputs) rules *= static_cast<double>(input.terms.size());
  if (rules <= Architecture::kMaxRules) return;
  field.fail(
      fmt::format(R"(the grid has {} rules, and {} are the most; use fewer inputs or terms, or set "grid" to false)",
                  rules, Architecture::kMaxRules));
}

Architecture read_architecture(const JsonField& field) {
  Architecture architecture{
      read_inputs(field.at("inputs")),
      read_names(sized_items(field.at("outputs"), 1, Architecture::kMaxOutputs), {"name", "c", "d"})};
  if (const auto norms = field.find("norms")) architecture.norms = static_cast<Norms>(norms->choice(kNormNames));
  if (const auto normalize = field.find("normalize")) architecture.normalize = normalize->boolean();
  if (const auto grid = field.find("grid"); !grid || grid->boolean()) {
    check_grid_size(field.at("inputs"), architecture.inputs);
    return architecture;
  }
  for (const JsonField& rule : sized_items(field.at("rules"), 1, Architecture::kMaxRules)) {
    architecture.listed_rules.push_back(read_premise(rule, architecture.inputs, false));
  }
  return architecture;
}

void read_shapes(const JsonField& field, Classifier& classifier) {
  Parameters& parameters = classifier.parameters();
  const std::vector<int> first_terms = classifier.architecture().first_terms();
  const std::vector<JsonField> inputs = field.at("inputs").items();
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const auto terms = detail(inputs[input], "terms");
    if (!terms) continue;
    int term = first_terms[input];
    for (const JsonField& item : terms->items()) {
      read_parameter(item, "a", parameters.a[term]);
      read_parameter(item, "b", parameters.b[term], Classifier::kLeastWidth);
      ++term;
    }
  }
  const std::vector<JsonField> outputs = field.at("outputs").items();
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    read_parameter(outputs[output], "c", parameters.c[output]);
    read_parameter(outputs[output], "d", parameters.d[output]);
  }
}

/// The rules of the grid that meet all of the premise's conditions.
std::vector<int> covered_rules(const Architecture& architecture, const Premise& premise) {
  std::vector<int> rules{0};
  for (int input = 0; input < architecture.input_count(); ++input) {
    const auto condition = std::ranges::find(premise, input, &Condition::input);
    std::vector<int> refined;
    for (const int rule : rules) {
      for (int term = 0; term < architecture.term_count(input); ++term) {
        if (condition == premise.end() || condition->term == term)
          refined.push_back(rule * architecture.term_count(input) + term);
      }
    }
    rules = std::move(refined);
  }
  return rules;
}

double read_omega(const JsonField& field) {
  if (!field.is_text()) return field.number(-kLargestParameter, kLargestParameter);
  const auto word = [](const Verdict& verdict) { return std::string(verdict.word); };
  return kVerdicts[field.choice(map_to_vector(kVerdicts, word))].omega;
}

void read_conclusions(const JsonField& list, Classifier& classifier) {
  const Architecture& architecture = classifier.architecture();
  const int rule_count = architecture.rule_count();
  int number = 0;
  for (const JsonField& item : sized_items(list, 0, Architecture::kMaxRules)) {
    const std::vector<int> rules = architecture.is_grid()
                                       ? covered_rules(architecture, read_premise(item, architecture.inputs, true))
                                       : std::vector{number++};
    for (const auto& [name, conclusion] : item.at("then").members()) {
      const int output = index_of(name, architecture.outputs, "output", conclusion);
      const double omega = read_omega(conclusion);
      for (const int rule : rules) classifier.parameters().omega[output * rule_count + rule] += omega;
    }
  }
}

std::string inputs_json(const Classifier& classifier) {
  std::vector<std::string> inputs;
  std::size_t term = 0;
  for (const Input& input : classifier.architecture().inputs) {
    std::vector<std::string> terms;
    for (const std::string& name : input.terms) {
      terms.push_back(json_text::object({{"name", json_text::text(name)},
                                         {"a", json_text::number(classifier.parameters().a[term])},
                                         {"b", json_text::number(classifier.parameters().b[term])}}));
      ++term;
    }
    json_text::Members members{{"name", json_text::text(input.name)}, {"terms", json_text::list(terms)}};
    if (input.weight != 0) members.emplace_back("weight", json_text::number(input.weight));
    inputs.push_back(json_text::object(members));
  }
  return json_text::list(inputs);
}

std::string outputs_json(const Classifier& classifier) {
  std::vector<std::string> outputs;
  for (const std::string& name : classifier.architecture().outputs) {
    const std::size_t output = outputs.size();
    outputs.push_back(json_text::object({{"name", json_text::text(name)},
                                         {"c", json_text::number(classifier.parameters().c[output])},
                                         {"d", json_text::number(classifier.parameters().d[output])}}));
  }
  return json_text::list(outputs);
}

std::string rule_json(const Classifier& classifier, int rule) {
  const Architecture& architecture = classifier.architecture();
  json_text::Members conditions, conclusions;
  for (const auto& [input, term, weight] : architecture.premise(rule)) {
    const Input& variable = architecture.inputs[input];
    std::string condition = json_text::text(variable.terms[term]);
    if (weight != variable.weight)
      condition = json_text::object({{"is", condition}, {"weight", json_text::number(weight)}});
    conditions.emplace_back(variable.name, condition);
  }
  for (int output = 0; output < architecture.output_count(); ++output) {
    conclusions.emplace_back(architecture.outputs[output], json_text::number(classifier.omega(output)[rule]));
  }
  return json_text::object({{"if", json_text::object(conditions)}, {"then", json_text::object(conclusions)}});
}

}  // namespace

Classifier read_classifier(const JsonField& field) {
  field.allow_keys({"description", "inputs", "outputs", "norms", "normalize", "grid", "rules"});
  Classifier classifier(read_architecture(field));
  read_shapes(field, classifier);
  if (const auto rules = field.find("rules")) read_conclusions(*rules, classifier);
  return classifier;
}

std::string to_json_text(const Classifier& classifier) {
  const Architecture& architecture = classifier.architecture();
  std::vector<std::string> rules(architecture.rule_count());
  for (int rule = 0; rule < std::ssize(rules); ++rule) rules[rule] = rule_json(classifier, rule);
  return json_text::object({{"norms", json_text::text(kNormNames[static_cast<int>(architecture.norms)])},
                            {"normalize", architecture.normalize ? "true" : "false"},
                            {"grid", architecture.is_grid() ? "true" : "false"},
                            {"inputs", inputs_json(classifier)},
                            {"outputs", outputs_json(classifier)},
                            {"rules", json_text::list(rules)}});
}

}  // namespace egret::neurofuzzy
