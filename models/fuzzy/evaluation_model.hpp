#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/core/json.hpp"
#include "models/fuzzy/convolution.hpp"
#include "models/fuzzy/value.hpp"

namespace egret::fuzzy {

/// The paper's fuzzy evaluation model (section 3): integral characteristics, each a hierarchy over shared indicators.
/// The convolution structure is worked out once, as a flat list of merges.
class EvaluationModel {
 public:
  static constexpr int kMaxParts = 64;     ///< In one subset.
  static constexpr int kMaxValues = 1024;  ///< Indicators and merges together.

  /// `indicators` names the values that evaluate() is given, in order. It holds every leaf of the hierarchies.
  EvaluationModel(std::vector<Characteristic> characteristics, std::vector<std::string> indicators,
                  std::string description = {});

  const std::string& description() const { return description_; }
  const std::vector<std::string>& indicators() const { return indicators_; }
  const std::vector<Characteristic>& characteristics() const { return characteristics_; }
  std::vector<std::string> characteristic_names() const;
  /// False when no result depends on this indicator, so that it need not be computed.
  bool uses(int indicator) const;

  /// Puts plain weighted means in place of the med convolution, to measure what the latter adds.
  void use_weighted_means(bool use = true) { weighted_means_ = use; }

  /// Takes one value per indicator and gives one per characteristic. Allocates nothing.
  void evaluate(std::span<const Interval> indicators, std::span<Interval> results) const;
  std::vector<Interval> evaluate(std::span<const Interval> indicators) const;
  std::vector<double> evaluate(std::span<const double> indicators) const;
  std::vector<FuzzyNumber> evaluate(std::span<const FuzzyNumber> indicators) const;

 private:
  /// Appends the merges that give this characteristic, and returns the number of its value.
  int compile(const Characteristic& characteristic);

  std::vector<Characteristic> characteristics_;
  std::vector<std::string> indicators_;
  std::string description_;
  std::vector<Merge> merges_;
  std::vector<int> results_;
  bool weighted_means_ = false;
};

/// Reads the format of docs/classifier.md. `indicators` are those that the caller can supply, in the order in
/// which it will; any other is an InputError. Without them the model takes its own, in order of appearance.
EvaluationModel read_evaluation_model(const JsonField& file, const std::vector<std::string>& indicators = {});

/// JSON text that reads back to the same model, with no final newline.
std::string to_json_text(const EvaluationModel& model);

/// A name in a model file: not empty, of modest length, on one line, and not among `taken`.
const std::string& read_name(const JsonField& field, const std::vector<std::string>& taken = {});

}  // namespace egret::fuzzy
