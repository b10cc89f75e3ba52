#include "models/fuzzy/evaluation_model.hpp"

#include <cassert>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"

namespace egret::fuzzy {

EvaluationModel::EvaluationModel(std::vector<Characteristic> characteristics, std::vector<std::string> indicators,
                                 std::string description)
    : characteristics_(std::move(characteristics)),
      indicators_(std::move(indicators)),
      description_(std::move(description)) {
  for (const Characteristic& characteristic : characteristics_) results_.push_back(compile(characteristic));
  if (indicators_.size() + merges_.size() > kMaxValues) {
    throw InputError("an evaluation model holds at most {} indicators and merges; make it smaller", kMaxValues);
  }
}

int EvaluationModel::compile(const Characteristic& characteristic) {
  if (characteristic.is_indicator())
    return static_cast<int>(index_of_name("indicator", characteristic.name, indicators_));
  std::vector<int> operands;
  int result = 0;
  for (const Characteristic& part : characteristic.parts) {
    if (part.weight > 0) result = compile(part);
    operands.push_back(result);
  }
  for (Merge merge : plan_convolution(characteristic)) {
    merge.heavier = operands[merge.heavier];
    merge.lighter = operands[merge.lighter];
    result = static_cast<int>(indicators_.size() + merges_.size());
    operands.push_back(result);
    merges_.push_back(merge);
  }
  return result;
}

std::vector<std::string> EvaluationModel::characteristic_names() const {
  return map_to_vector(characteristics_, &Characteristic::name);
}

bool EvaluationModel::uses(int indicator) const {
  const auto reads_it = [&](const Merge& merge) { return merge.heavier == indicator || merge.lighter == indicator; };
  return std::ranges::any_of(merges_, reads_it) || std::ranges::count(results_, indicator) > 0;
}

// Every merge is monotone in both operands, so the ends of an interval are evaluated on their own.
void EvaluationModel::evaluate(std::span<const Interval> indicators, std::span<Interval> results) const {
  assert(indicators.size() == indicators_.size() && results.size() == results_.size());
  std::array<std::array<double, 2>, kMaxValues> merged;  // Each is written before it is read.
  const auto ends_of = [&, given = std::ssize(indicators)](int value) {
    return value < given ? std::array{indicators[value].low, indicators[value].high} : merged[value - given];
  };
  std::size_t next = 0;
  for (const Merge& merge : merges_) {
    const auto apply = [&](double heavier, double lighter) {
      return weighted_means_ ? weighted_mean(heavier, lighter, merge.lighter_share)
                             : weighted_med(heavier, lighter, merge.alpha, merge.lighter_share);
    };
    const auto heavier = ends_of(merge.heavier), lighter = ends_of(merge.lighter);
    merged[next++] = {apply(heavier[0], lighter[0]), apply(heavier[1], lighter[1])};
  }
  for (std::size_t i = 0; i < results_.size(); ++i) results[i] = {ends_of(results_[i])[0], ends_of(results_[i])[1]};
}

std::vector<Interval> EvaluationModel::evaluate(std::span<const Interval> indicators) const {
  std::vector<Interval> results(results_.size());
  evaluate(indicators, results);
  return results;
}

std::vector<double> EvaluationModel::evaluate(std::span<const double> indicators) const {
  return map_to_vector(evaluate(map_to_vector(indicators, crisp)), &Interval::low);
}

std::vector<FuzzyNumber> EvaluationModel::evaluate(std::span<const FuzzyNumber> indicators) const {
  std::vector<FuzzyNumber> results(results_.size());
  std::vector<Interval> given(indicators.size());
  for (int cut = 0; cut < FuzzyNumber::kCuts; ++cut) {
    std::ranges::transform(indicators, given.begin(), [&](const FuzzyNumber& number) { return number.cuts[cut]; });
    const std::vector<Interval> found = evaluate(given);
    for (std::size_t i = 0; i < results.size(); ++i) results[i].cuts[cut] = found[i];
  }
  return results;
}

}  // namespace egret::fuzzy
