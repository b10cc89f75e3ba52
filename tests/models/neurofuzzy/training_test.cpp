#include "models/neurofuzzy/training.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/models/neurofuzzy/classifiers.hpp"

namespace egret::neurofuzzy {
namespace {

/// One rule that fires with strength exp(-1/2) at x = 1/2, where S = c and so y = 1/2.
Classifier one_rule() {
  Classifier classifier({.inputs = {{"x"}}, .outputs = {"z"}, .listed_rules = {{{0, 0}}}});
  classifier.parameters() = {.a = {0, 1}, .b = {0.5, 0.5}, .omega = {2}, .c = {2 * std::exp(-0.5)}, .d = {1}};
  return classifier;
}

TEST(Backprop, TakesThePapersStep) {
  Classifier classifier = one_rule();
  Learner(classifier, {Method::kBackprop, 0.4})
      .learn(classifier, std::vector{fuzzy::crisp(0.5)}, std::vector<Target>{1.0});
  // dE/dS = (y - t) y (1 - y) d = -1/8, and dmu/da = dmu/db = 2 mu.
  const double mu = std::exp(-0.5);
  const double step = 0.4 / 8;
  const Parameters& found = classifier.parameters();
  EXPECT_DOUBLE_EQ(found.omega[0], 2 + step * mu);
  EXPECT_DOUBLE_EQ(found.a[0], step * 2 * 2 * mu);
  EXPECT_DOUBLE_EQ(found.b[0], 0.5 + step * 2 * 2 * mu);
  EXPECT_DOUBLE_EQ(found.c[0], 2 * mu - step);
  EXPECT_EQ(found.a[1], 1);
}

TEST(Adagrad, DividesByTheRootOfTheSummedSquares) {
  Classifier classifier = one_rule();
  Learner(classifier, {.rate = 0.4, .shape_share = 0.1, .damping = 0.75})
      .learn(classifier, std::vector{fuzzy::crisp(0.5)}, std::vector<Target>{1.0});
  // dE/dS = y - t = -1/2.
  const double mu = std::exp(-0.5);
  EXPECT_DOUBLE_EQ(classifier.parameters().omega[0], 2 + 0.4 * (mu / 2) / std::sqrt(0.75 + mu * mu / 4));
  EXPECT_DOUBLE_EQ(classifier.parameters().c[0], 2 * mu - 0.04 * 0.5);
}

TEST(Learning, IgnoresAMissingTargetAndAWeightOfZero) {
  Classifier classifier({.inputs = {{"x"}}, .outputs = {"time", "memory"}});
  scramble(classifier, 1);
  const Parameters before = classifier.parameters();
  Learner learner(classifier);
  learner.learn(classifier, std::vector{fuzzy::crisp(0.3)}, std::vector<Target>{1.0, 1.0}, 0);
  EXPECT_EQ(classifier.parameters(), before);
  learner.learn(classifier, std::vector{fuzzy::crisp(0.3)}, std::vector<Target>{1.0, std::nullopt});
  EXPECT_NE(classifier.omega(0)[0], before.omega[0]);
  EXPECT_EQ(classifier.omega(1)[0], before.omega[2]);
  EXPECT_EQ(classifier.parameters().c[1], before.c[1]);
}

TEST(Learning, KeepsWidthsAboveZero) {
  Classifier classifier = one_rule();
  Learner(classifier, {Method::kBackprop, 1})
      .learn(classifier, std::vector{fuzzy::crisp(0.5)}, std::vector<Target>{0.0}, 100);
  EXPECT_EQ(classifier.parameters().b[0], Classifier::kLeastWidth);
}

TEST(Errors, FollowThePapersTwoFormulas) {
  const Classifier halves({.inputs = {{"x"}}, .outputs = {"p", "q", "r"}});
  const std::vector<Example> sample{{{fuzzy::kUnknown}, {1.0, 0.25, std::nullopt}},
                                    {{fuzzy::kUnknown}, {0.5, std::nullopt, std::nullopt}, 3}};
  const Errors errors = measure_errors(halves, sample);
  EXPECT_EQ(errors.worst, (0.25 + 0.0625) / 2);
  EXPECT_EQ(errors.mean, (0.25 + 0.0625) / 4);
  EXPECT_EQ(errors.by_output, (std::vector<std::optional<double>>{0.25 / 4, 0.0625, std::nullopt}));
}

/// Exclusive or, which no weighted sum of the inputs can give.
std::vector<Example> exclusive_or(double near, double far) {
  std::vector<Example> sample;
  for (const double x : {near, far}) {
    for (const double y : {near, far}) sample.push_back({{fuzzy::crisp(x), fuzzy::crisp(y)}, {x == y ? 0.1 : 0.9}});
  }
  return sample;
}

TrainingHistory train_exclusive_or(const TrainingOptions& options) {
  Classifier classifier({.inputs = {{"x"}, {"y"}}, .outputs = {"z"}});
  return train(classifier, exclusive_or(0, 1), exclusive_or(0.05, 0.95), options);
}

TEST(Training, StopsAtTheFirstEpochWhoseEveryErrorIsSmall) {
  const auto [epochs, stop] =
      train_exclusive_or({.learning = {Method::kBackprop, 1}, .epochs = 500, .worst_error = 1e-3});
  EXPECT_EQ(stop, StopReason::kWorstError);
  EXPECT_LT(epochs.back().training.worst, 1e-3);
  EXPECT_GE(epochs[epochs.size() - 2].training.worst, 1e-3);
  EXPECT_LT(epochs.back().validation->mean, 0.01);
}

TEST(Training, StopsAtTheFirstEpochWhoseMeanErrorIsSmall) {
  const auto [epochs, stop] = train_exclusive_or({.epochs = 500, .mean_error = 1e-3});
  EXPECT_EQ(stop, StopReason::kMeanError);
  EXPECT_LT(epochs.back().training.mean, 1e-3);
  EXPECT_GE(epochs[epochs.size() - 2].training.mean, 1e-3);
}

TEST(Training, SaysWhenItRanOutOfEpochs) {
  const auto [epochs, stop] = train_exclusive_or({.epochs = 2, .mean_error = 1e-9});
  EXPECT_EQ(stop, StopReason::kEpochs);
  EXPECT_EQ(epochs.size(), 3U);
  EXPECT_DOUBLE_EQ(epochs.front().training.mean, 0.16);
}

TEST(Training, ShufflesByItsSeed) {
  const auto error = [](std::uint64_t seed) {
    return train_exclusive_or({.epochs = 3, .shuffle_seed = seed}).epochs.back().training.mean;
  };
  EXPECT_EQ(error(1), error(1));
  EXPECT_NE(error(1), error(2));
}

}  // namespace
}  // namespace egret::neurofuzzy
