#include <gtest/gtest.h>

#include <boost/random/uniform_01.hpp>

#include "models/core/error.hpp"
#include "models/core/random.hpp"
#include "models/fuzzy/coherence.hpp"
#include "tests/models/fuzzy/models.hpp"

namespace egret::fuzzy {
namespace {

/// The convolution of a pair that is low, one that straddles every level, and one that is high.
std::vector<double> table_row(const std::string& level) {
  const EvaluationModel model = subset_model(R"("parts": ["a", "b"], "coherence": ")" + level + '"');
  return {value_of(model, {0.1, 0.2}), value_of(model, {0.9, 0.1}), value_of(model, {0.8, 0.9})};
}

TEST(Table1, NoCoherenceIsTheMinimum) { EXPECT_EQ(table_row("NC"), (std::vector{0.1, 0.1, 0.8})); }
TEST(Table1, LowCoherenceIsTheMedianWithAQuarter) { EXPECT_EQ(table_row("LC"), (std::vector{0.2, 0.25, 0.8})); }
TEST(Table1, MediumCoherenceIsTheMedianWithAHalf) { EXPECT_EQ(table_row("MC"), (std::vector{0.2, 0.5, 0.8})); }
TEST(Table1, HighCoherenceIsTheMedianWithThreeQuarters) { EXPECT_EQ(table_row("HC"), (std::vector{0.2, 0.75, 0.8})); }
TEST(Table1, FullCoherenceIsTheMaximum) { EXPECT_EQ(table_row("FC"), (std::vector{0.2, 0.9, 0.9})); }

TEST(Weights, PullTheResultTowardsTheHeavierPart) {
  // r = 2 * 1 / 4, so the result is half of 0.9 and half of min(0.1, 0.9).
  const EvaluationModel model = subset_model(R"("parts": ["a", {"name": "b", "weight": 3}], "coherence": "NC")");
  EXPECT_DOUBLE_EQ(value_of(model, {0.1, 0.9}), 0.5);
  EXPECT_DOUBLE_EQ(value_of(model, {0.9, 0.1}), 0.1);
}

TEST(Weights, AddUpInAMerge) {
  // min(0.9, 0.6) weighs 2 against 1, so r = 2/3: 0.6 / 3 + 2/3 * min(0.6, 0.3).
  EXPECT_DOUBLE_EQ(value_of(subset_model(R"("parts": ["a", "b", "c"], "coherence": "NC")"), {0.9, 0.6, 0.3}), 0.4);
}

TEST(Weights, OfZeroHaveNoEffectEvenOnCoherence) {
  const EvaluationModel model = subset_model(R"("parts": ["a", "b", {"name": "z", "weight": 0}], "coherence": "NC",
                                                "recalculation": "min", "pairs": [["a", "b", "FC"]])");
  EXPECT_EQ(value_of(model, {0.2, 0.7, 0}), 0.7);
  EXPECT_TRUE(model.uses(1));
  EXPECT_FALSE(model.uses(2));
}

const std::string kTriangle =
    R"("parts": ["a", "b", "c"], "pairs": [["a", "b", "NC"], ["a", "c", "MC"], ["b", "c", "FC"]])";

std::string formula_of(const std::string& keys) { return formula(subset_model(keys).characteristics().front()); }

TEST(Strategies, OrderTheMerges) {
  // After a and b, c's coherence with them is the mean of MC and FC. After b and c, a's is that of NC and MC.
  EXPECT_EQ(formula_of(kTriangle), "med(min(a, b), c; 0.75)");
  EXPECT_EQ(formula_of(kTriangle + R"(, "strategy": "most-coherent-first")"), "med(max(b, c), a; 0.25)");
}

TEST(Strategies, AreInheritedUnlessASubsetSetsItsOwn) {
  const EvaluationModel model = parse_evaluation(R"({"strategy": "most-coherent-first", "characteristics": [
      {"name": "x", )" + kTriangle + R"(}, {"name": "y", "strategy": "least-coherent-first", )" +
                                                 kTriangle + "}]}");
  EXPECT_EQ(formula(model.characteristics()[0]), "med(max(b, c), a; 0.25)");
  EXPECT_EQ(formula(model.characteristics()[1]), "med(min(a, b), c; 0.75)");
}

TEST(Recalculation, TakesTheMinimumTheMaximumOrTheWeightedMean) {
  EXPECT_EQ(formula_of(kTriangle + R"(, "recalculation": "min")"), "med(min(a, b), c; 0.5)");
  EXPECT_EQ(formula_of(kTriangle + R"(, "recalculation": "max")"), "max(min(a, b), c)");
  // (4 * 0.5 + 1 * 1) / 5
  EXPECT_EQ(formula_of(R"("levels": "exact", "parts": [{"name": "a", "weight": 4}, "b", "c"],
                          "pairs": [["a", "b", 0], ["b", "c", 1]])"),
            "med(min(a, b), c; 0.6)");
}

TEST(CoherenceClasses, GatherNumbersAtTheNearestLevel) {
  EXPECT_EQ(formula_of(R"("parts": ["a", "b"], "coherence": 0.66)"), "med(a, b; 0.75)");
  EXPECT_EQ(formula_of(R"("parts": ["a", "b"], "coherence": 0.625)"), "med(a, b; 0.5)");
  EXPECT_EQ(formula_of(R"("parts": ["a", "b"], "coherence": 0.66, "levels": ["FC", "NC"])"), "max(a, b)");
  EXPECT_EQ(formula_of(R"("parts": ["a", "b"], "coherence": 0.66, "levels": "exact")"), "med(a, b; 0.66)");
}

TEST(CoherenceClasses, AreCompletedOneAtATime) {
  // d and e are less coherent than c is with a and b, but c belongs to the class that a and b begin.
  const EvaluationModel model = subset_model(R"("parts": ["a", "b", "c", "d", "e"], "coherence": "HC",
      "pairs": [["a", "b", 0], ["d", "e", 0.05], ["a", "c", 0.1], ["b", "c", 0.1]])");
  EXPECT_EQ(describe(model), R"(Convolution structure (a merge leans towards its heavier operand, the first)
  top = med(min(min(a, b), c), min(d, e); 0.75)
    least coherent first; coherence recalculated as the weighted mean
    class 1 (NC): #1 = min(a, b), weights 1 + 1, coherence 0
    class 1 (NC): #2 = min(#1, c), weights 2 + 1, coherence 0.1
    class 2 (NC): #3 = min(d, e), weights 1 + 1, coherence 0.05
    class 3 (HC): #4 = med(#2, #3; 0.75), weights 3 + 2, coherence 0.75
)");
}

const std::string kThreeLevels = R"("coherence": "NC", "parts": [{"name": "a", "weight": 3},
    {"name": "middle", "coherence": "LC", "parts": ["b", {"name": "bottom", "coherence": "FC", "parts": ["c", "d"]}]}])";

TEST(Hierarchy, IsEvaluatedFromTheBottom) {
  // bottom = max(0.3, 0.6); middle = med(0.1, 0.6; 0.25); top = 0.85 / 2 + min(0.85, 0.25) / 2.
  EXPECT_DOUBLE_EQ(value_of(subset_model(kThreeLevels), {0.85, 0.1, 0.3, 0.6}), 0.55);
}

TEST(Hierarchy, CanBeReplacedByWeightedMeans) {
  EvaluationModel model = subset_model(kThreeLevels);
  model.use_weighted_means();
  EXPECT_DOUBLE_EQ(value_of(model, {0.8, 0.1, 0.3, 0.7}), 0.75 * 0.8 + 0.125 * 0.1 + 0.0625 * 0.3 + 0.0625 * 0.7);
}

TEST(Hierarchy, ReadsIndicatorsInTheCallersOrder) {
  const EvaluationModel model = parse_evaluation(
      R"({"characteristics": ["c", {"name": "both", "parts": ["c", "a"], "coherence": "NC"}]})", {"a", "b", "c"});
  EXPECT_EQ(model.evaluate(std::vector{0.1, 0.0, 0.3}), (std::vector{0.3, 0.1}));
}

TEST(Intervals, KeepWhatIsUnknown) {
  const EvaluationModel model = subset_model(R"("parts": ["a", "b"], "coherence": "MC")");
  EXPECT_EQ(model.evaluate(std::vector{crisp(0.8), kUnknown}).front(), (Interval{0.5, 0.8}));
  EXPECT_TRUE(subset_model(kThreeLevels).evaluate(std::vector(4, kUnknown)).front().is_unknown());
}

TEST(Intervals, HoldTheResultOfAnyPointsInThem) {
  const EvaluationModel model = subset_model(kThreeLevels);
  Random random = make_random(1, "intervals");
  boost::random::uniform_01<double> uniform;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<double> points;
    std::vector<Interval> around;
    for (int i = 0; i < 4; ++i) {
      const double point = points.emplace_back(uniform(random));
      around.push_back({point * uniform(random), point + (1 - point) * uniform(random)});
    }
    const Interval result = model.evaluate(around).front();
    EXPECT_LE(result.low, value_of(model, points));
    EXPECT_GE(result.high, value_of(model, points));
  }
}

TEST(FuzzyNumbers, AreEvaluatedCutByCut) {
  const EvaluationModel model = subset_model(R"("parts": ["a", "b"], "coherence": "NC")");
  const FuzzyNumber result = model.evaluate(std::vector{FuzzyNumber::parse("0:0.5:1"), FuzzyNumber::parse("0.375")})[0];
  EXPECT_EQ(result.support(), (Interval{0, 0.375}));
  EXPECT_EQ(result.cuts[10], (Interval{0.25, 0.375}));
  EXPECT_EQ(result.core(), crisp(0.375));
}

TEST(FuzzyNumbers, AreReadInEveryShape) {
  EXPECT_EQ(FuzzyNumber::parse("0.2:0.6").core(), (Interval{0.2, 0.6}));
  EXPECT_EQ(FuzzyNumber::parse("0:0.25:0.5:1").cuts[10], (Interval{0.125, 0.75}));
  EXPECT_TRUE(FuzzyNumber::parse("unknown").core().is_unknown());
  EXPECT_DOUBLE_EQ(FuzzyNumber::parse("0:0.2:1").expected_value(), (0 + 2 * 0.2 + 1) / 4);
  for (const char* bad : {"", "0.5:0.2", "1.5", "0,5", "0.1:", "nan", "0:0:0:0:0"}) {
    EXPECT_THROW(FuzzyNumber::parse(bad), InputError) << bad;
  }
}

TEST(RankCorrelation, MatchesHandCalculations) {
  // 1 - 6 * (0 + 1 + 1 + 1 + 1) / (5 * 24)
  EXPECT_DOUBLE_EQ(*rank_correlation(std::vector{1., 2., 3., 4., 50.}, std::vector{1., 3., 2., 5., 4.}), 0.8);
  // The centred ranks are (-1, -1, 0.5, 1.5) and (1.5, 0.5, -0.5, -1.5).
  EXPECT_DOUBLE_EQ(*rank_correlation(std::vector{7., 7., 8., 9.}, std::vector{4., 3., 2., 1.}), -4.5 / std::sqrt(22.5));
  EXPECT_FALSE(rank_correlation(std::vector{1., 1., 1.}, std::vector{1., 2., 3.}));
}

TEST(CoherenceEstimates, UseWhatIsKnownAndLeaveTheRest) {
  std::vector<std::vector<Interval>> observations{{crisp(0), kUnknown, crisp(0), crisp(0)}};
  for (int step = -10; step <= 10; ++step) {
    const double x = 0.5 + step / 32.0;
    observations.push_back({crisp(x), crisp(1 - x * x), crisp(std::abs(step) / 10.0), kUnknown});
  }
  const auto [model, pairs] = estimate_coherence(subset_model(R"("parts": ["a", "b", "c", "d"])"), observations);
  const Relation& coherence = model.characteristics().front().coherence;
  EXPECT_EQ(coherence[1][0], 1);    // One falls as the other rises.
  EXPECT_EQ(coherence[1][2], 0);    // A symmetric V.
  EXPECT_EQ(coherence[0][3], 0.5);  // One observation.
  EXPECT_EQ(pairs[0].observations, 21U);
  EXPECT_FALSE(pairs[2].after);
}

}  // namespace
}  // namespace egret::fuzzy
