#pragma once

#include <string>

#include "models/core/json.hpp"
#include "models/neurofuzzy/classifier.hpp"

namespace egret::neurofuzzy {

/// Reads the "classifier" object of docs/classifier.md: a few rules written by hand, or all of a trained one.
Classifier read_classifier(const JsonField& field);

/// JSON text that reads back bit for bit, with no final newline.
std::string to_json_text(const Classifier& classifier);

}  // namespace egret::neurofuzzy
