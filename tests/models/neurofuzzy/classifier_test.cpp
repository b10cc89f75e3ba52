#include <gtest/gtest.h>

#include <cmath>

#include "models/neurofuzzy/training.hpp"
#include "tests/models/neurofuzzy/classifiers.hpp"

namespace egret::neurofuzzy {
namespace {

using fuzzy::crisp;
using fuzzy::kUnknown;

// The default terms cross at 1/2, so "low" is 2^(-4 x^2) and "high" is 2^(-4 (1 - x)^2).
double low(double x) { return std::exp2(-4 * x * x); }

double strength(const std::string& norms, const std::string& premise, const std::vector<Interval>& inputs) {
  const Classifier classifier =
      parse_classifier(R"("inputs": ["x", "y"], "outputs": ["z"], "grid": false, "norms": ")" + norms +
                       R"(", "rules": [{"then": {}, "if": )" + premise + "}]");
  return classifier.strongest_rules(inputs, 1).front().strength;
}

TEST(Rules, JoinConditionsByTheTNorm) {
  const std::string premise = R"({"x": "low", "y": "high"})";
  const std::vector inputs{crisp(0.5), crisp(0.75)};
  EXPECT_NEAR(strength("product", premise, inputs), 0.5 * low(0.25), 1e-15);
  EXPECT_NEAR(strength("minimum", premise, inputs), 0.5, 1e-15);
  EXPECT_NEAR(strength("lukasiewicz", premise, inputs), low(0.25) - 0.5, 1e-15);
}

TEST(Rules, JoinAWeightAndAMembershipByTheSNorm) {
  const std::string premise = R"({"x": {"is": "low", "weight": 0.6}})";
  const std::vector inputs{crisp(0.5), crisp(0)};
  EXPECT_NEAR(strength("product", premise, inputs), 0.8, 1e-15);
  EXPECT_NEAR(strength("minimum", premise, inputs), 0.6, 1e-15);
  EXPECT_NEAR(strength("lukasiewicz", premise, inputs), 1, 1e-15);
}

TEST(Terms, TakeAnIntervalAtItsMostPossiblePoint) {
  EXPECT_NEAR(strength("product", R"({"x": "low"})", {{0.5, 0.9}, kUnknown}), 0.5, 1e-15);
  EXPECT_NEAR(strength("product", R"({"x": "high"})", {{0.5, 0.9}, kUnknown}), low(0.1), 1e-15);
  EXPECT_EQ(strength("product", R"({"x": "low", "y": "high"})", {kUnknown, kUnknown}), 1);
}

TEST(Outputs, AreSigmoidsOfTheWeightedSum) {
  const Classifier classifier = parse_classifier(R"("inputs": ["x"], "outputs": [{"name": "z", "c": 0.5, "d": 2}],
      "rules": [{"if": {"x": "low"}, "then": {"z": -16}}, {"if": {"x": "high"}, "then": {"z": 3}}])");
  // S = -16 / 16 + 3, and d (S - c) = 3.
  EXPECT_NEAR(classifier.predict(std::vector{crisp(1)}).front(), 0.9525741268224334, 1e-15);
}

TEST(Normalization, AveragesTheRulesOfAnUnknownInput) {
  const std::string keys = R"("inputs": ["x"], "outputs": ["z"],
      "rules": [{"if": {"x": "low"}, "then": {"z": 1}}, {"if": {"x": "high"}, "then": {"z": 3}}])";
  EXPECT_DOUBLE_EQ(parse_classifier(keys).predict(std::vector{kUnknown})[0], 1 / (1 + std::exp(-4)));
  EXPECT_DOUBLE_EQ(parse_classifier(keys + R"(, "normalize": true)").predict(std::vector{kUnknown})[0],
                   1 / (1 + std::exp(-2)));
}

TEST(Normalization, SurvivesAnInputFarFromEveryTerm) {
  const Classifier classifier = parse_classifier(R"("outputs": ["z"], "normalize": true,
      "inputs": [{"name": "x", "terms": [{"name": "p", "a": 0, "b": 0.02}, {"name": "q", "a": 0.1, "b": 0.02}]}])");
  const FiredRule strongest = classifier.strongest_rules(std::vector{crisp(1)}, 1).front();
  EXPECT_EQ(strongest.rule, 1);
  EXPECT_DOUBLE_EQ(strongest.strength, 1);
}

const std::vector<Input> kMixedInputs{{"x"}, {"y", {"low", "medium", "high"}, 0.2}, {"u"}, {"v"}};
const std::vector<Interval> kMixedValues{crisp(0.23), {0.3, 0.7}, crisp(0.81), kUnknown};

TEST(Grid, GivesWhatItsRulesGiveOneByOne) {
  Architecture architecture{kMixedInputs, {"p", "q"}};
  Classifier grid(architecture);
  for (int rule = 0; rule < 24; ++rule) architecture.listed_rules.push_back(grid.architecture().premise(rule));
  Classifier listed(architecture);
  scramble(grid, 1);
  scramble(listed, 1);
  for (const int output : {0, 1}) {
    EXPECT_NEAR(grid.predict(kMixedValues)[output], listed.predict(kMixedValues)[output], 1e-14);
  }
}

/// The error as its definition has it, from predict() alone.
double error_of(const Classifier& classifier, const Example& example, Loss loss) {
  const std::vector<double> outputs = classifier.predict(example.inputs);
  double error = 0;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    if (!example.targets[output]) continue;
    const double y = outputs[output];
    const double t = *example.targets[output];
    error += loss == Loss::kSquared ? (y - t) * (y - t) / 2 : -t * std::log(y) - (1 - t) * std::log(1 - y);
  }
  return example.weight * error;
}

class Gradients : public testing::TestWithParam<std::tuple<Norms, bool, bool, Loss>> {};

TEST_P(Gradients, MatchFiniteDifferences) {
  const auto [norms, normalize, grid, loss] = GetParam();
  Architecture architecture{kMixedInputs, {"p", "q", "r"}, norms, normalize};
  if (!grid) architecture.listed_rules = {{{0, 0, 0.1}, {1, 1}}, {{0, 0}, {2, 1, 0.3}, {3, 0}}, {{1, 2}}, {}};
  if (norms == Norms::kLukasiewicz) {
    for (Input& input : architecture.inputs) input.weight = 0.4;  // Or no rule of the grid would fire.
  }
  Classifier classifier(architecture);
  scramble(classifier, 2);
  const Example example{kMixedValues, {0.9, std::nullopt, 0.2}, 1.5};
  Parameters gradient = classifier.parameters();
  classifier.differentiate(example.inputs, example.targets, loss, example.weight, gradient);

  constexpr double kStep = 1e-6;
  for (const auto kind : {&Parameters::a, &Parameters::b, &Parameters::omega, &Parameters::c, &Parameters::d}) {
    double steepest = 0;
    for (std::size_t i = 0; i < (gradient.*kind).size(); ++i) {
      const auto error_at = [&](double shift) {
        Classifier moved = classifier;
        (moved.parameters().*kind)[i] += shift;
        return error_of(moved, example, loss);
      };
      EXPECT_NEAR((gradient.*kind)[i], (error_at(kStep) - error_at(-kStep)) / (2 * kStep), 1e-8) << "at " << i;
      steepest = std::max(steepest, std::abs((gradient.*kind)[i]));
    }
    EXPECT_GT(steepest, 1e-4) << "zeros would match anything";
  }
}

INSTANTIATE_TEST_SUITE_P(EveryKind, Gradients,
                         testing::Combine(testing::Values(Norms::kProduct, Norms::kMinimum, Norms::kLukasiewicz),
                                          testing::Bool(), testing::Bool(),
                                          testing::Values(Loss::kSquared, Loss::kCrossEntropy)));

}  // namespace
}  // namespace egret::neurofuzzy
