#pragma once

#include <boost/random/uniform_real_distribution.hpp>
#include <string>

#include "models/core/random.hpp"
#include "models/neurofuzzy/classifier.hpp"

namespace egret::neurofuzzy {

inline Classifier parse_classifier(const std::string& keys) {
  const JsonField document = parse_json("{" + keys + "}", "model.json");
  return read_classifier(document);
}

/// Moves every parameter off its round starting value.
inline void scramble(Classifier& classifier, std::uint64_t seed) {
  Random random = make_random(seed, "parameters");
  const auto shake = [&](std::vector<double>& values, double from, double to) {
    for (double& value : values) value += boost::random::uniform_real_distribution<double>(from, to)(random);
  };
  Parameters& parameters = classifier.parameters();
  shake(parameters.a, -0.15, 0.15);
  shake(parameters.b, 0, 0.3);
  shake(parameters.omega, -1, 1);
  shake(parameters.c, -0.3, 0.3);
  shake(parameters.d, -0.3, 0.3);
}

}  // namespace egret::neurofuzzy
