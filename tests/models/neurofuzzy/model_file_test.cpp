#include <gtest/gtest.h>

#include "models/neurofuzzy/explanation.hpp"
#include "models/neurofuzzy/model.hpp"
#include "tests/models/neurofuzzy/classifiers.hpp"
#include "tests/refusal.hpp"

namespace egret::neurofuzzy {
namespace {

Model parse_model(const std::string& text) {
  const JsonField document = parse_json(text, "model.json");
  return read_model(document);
}

Model model_with(const std::string& classifier_keys) {
  return parse_model(
      R"({"evaluation": {"characteristics": [{"name": "y", "parts": ["b", "c"]}, "x"]}, "classifier": {)" +
      classifier_keys + "}}");
}

const std::string kTwoInputs =
    R"("inputs": ["x", {"name": "y", "terms": ["few", "some", "many"]}], "outputs": ["p", "q"])";

TEST(WrittenRules, AddToEveryRuleOfTheGridThatTheyCover) {
  const Classifier classifier = parse_classifier(kTwoInputs + R"(, "rules": [{"if": {}, "then": {"p": 1}},
      {"if": {"x": "high"}, "then": {"p": 10}}, {"if": {"y": "some", "x": "low"}, "then": {"p": 100, "q": "very-low"}}])");
  EXPECT_EQ(classifier.parameters().omega, (std::vector<double>{1, 101, 1, 11, 11, 11, 0, -2.2, 0, 0, 0, 0}));
  EXPECT_EQ(rule_text(classifier, 1), "IF x is low AND y is some THEN p is very-high (1.00), q is very-low (0.10)");
}

TEST(WrittenRules, PrintAsTheyWereWrittenWithoutAGrid) {
  const Classifier classifier = parse_classifier(kTwoInputs + R"(, "grid": false, "rules": [
      {"if": {"y": {"is": "many", "weight": 0.25}}, "then": {"q": "high"}}, {"if": {}, "then": {"p": "low"}}])");
  EXPECT_EQ(rule_text(classifier, 0), "IF y is many (weight 0.25) THEN q is high (0.70)");
  EXPECT_EQ(rule_text(classifier, 1), "ALWAYS p is low (0.30)");
}

TEST(ModelFile, FeedsEachInputTheCharacteristicOfItsName) {
  EXPECT_EQ(model_with(kTwoInputs).evaluation.characteristic_names(), (std::vector<std::string>{"x", "y"}));
}

TEST(ModelFile, ReadsBackBitForBit) {
  for (const char* keys : {R"(, "normalize": true)", R"(, "norms": "minimum", "grid": false,
           "rules": [{"if": {"y": {"is": "few", "weight": 0.1}, "x": "high"}, "then": {}}, {"if": {}, "then": {}}])"}) {
    Model model = model_with(kTwoInputs + keys);
    scramble(model.classifier, 3);
    model.trained_on = {{"a \"log\".swf", "00ff", "jobs 1 to 9", "backprop", 9, 20}};
    const Model again = parse_model(to_json_text(model));
    EXPECT_EQ(again.classifier.parameters(), model.classifier.parameters());
    const std::vector<Interval> inputs{{0.2, 0.4}, fuzzy::crisp(0.9)};
    EXPECT_EQ(again.classifier.predict(inputs), model.classifier.predict(inputs));
    EXPECT_EQ(again.trained_on.at(0).workload, "a \"log\".swf");
    EXPECT_EQ(to_json_text(again), to_json_text(model));
  }
}

TEST(ModelFile, NamesThePlaceAndTheCureOfAMistake) {
  std::string many = R"("x")";
  for (int input = 0; input < 40; ++input) many += ", \"x" + std::to_string(input) + '"';
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {kTwoInputs + R"(, "rules": [{"if": {"y": "meny"}, "then": {}}])", "rules[0].if.y: unknown value 'meny'"},
      {kTwoInputs + R"(, "rules": [{"if": {"z": "low"}, "then": {}}])", "unknown input 'z'"},
      {kTwoInputs + R"(, "rules": [{"if": {}, "then": {"r": 1}}])", "unknown output 'r'"},
      {kTwoInputs + R"(, "rules": [{"if": {"x": {"is": "low", "weight": 1}}, "then": {}}])", "set \"grid\" to false"},
      {kTwoInputs + R"(, "grid": false)", "'rules' is missing"},
      {R"("inputs": [{"name": "x", "terms": ["only"]}], "outputs": ["p"])", "list from 2 to 16"},
      {R"("inputs": [{"name": "x", "terms": ["p", {"name": "q", "b": 0}]}], "outputs": ["p"])", "at least 0.02"},
      {R"("inputs": ["x"], "outputs": ["p"])", "'y' is evaluated but is no input"},
      {R"("inputs": ["x", "y", "w"], "outputs": ["p"])", "unknown characteristic 'w'"},
      {R"("outputs": ["p"], "inputs": [)" + many + "]", "16384 are the most"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_TRUE(is_refused([&] { model_with(mistake.first); }, mistake.second));
  }
}

}  // namespace
}  // namespace egret::neurofuzzy
