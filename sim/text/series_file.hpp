#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/core/series.hpp"
#include "sim/text/text_input.hpp"

namespace egret {

/// Times and values from a CSV file, such as grid operators publish.
struct SeriesFile {
  /// Where the values are.
  struct Column {
    std::optional<std::string> name;  ///< The user's choice.
    std::vector<std::string> words;   ///< Failing that, of several columns of numbers, the one whose name has one.
    std::string parameter{};          ///< That gives `name`, for messages.
  };

  static SeriesFile read(const std::string& file, const Column& column, std::vector<std::string>& notices);
  static SeriesFile read(TextInput& input, const Column& column, std::vector<std::string>& notices);

  std::vector<Series::Step> steps;  ///< By ascending time.
  bool has_dates = false;           ///< Its times count from 1970.
  std::string heading{};            ///< Of the values, in lower case. It may name their unit.
};

}  // namespace egret
