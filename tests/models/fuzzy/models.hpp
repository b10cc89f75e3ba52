#pragma once

#include <string>
#include <vector>

#include "models/fuzzy/evaluation_model.hpp"

namespace egret::fuzzy {

inline EvaluationModel parse_evaluation(const std::string& text, const std::vector<std::string>& indicators = {}) {
  const JsonField document = parse_json(text, "model.json");
  return read_evaluation_model(document, indicators);
}

/// A model of one characteristic, "top", with these further keys.
inline EvaluationModel subset_model(const std::string& keys, const std::vector<std::string>& indicators = {}) {
  return parse_evaluation(R"({"characteristics": [{"name": "top", )" + keys + "}]}", indicators);
}

inline double value_of(const EvaluationModel& model, const std::vector<double>& indicators) {
  return model.evaluate(indicators).front();
}

}  // namespace egret::fuzzy
