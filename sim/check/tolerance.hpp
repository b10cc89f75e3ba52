#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace egret {

/// Which change of a metric is a regression. In the order of their names in a tolerances file.
enum class Worse { kHigher, kLower, kEither, kNeither };

/// A metric may move by the larger of the two allowances.
struct Tolerance {
  double absolute = 0;
  double relative = 0;  ///< A fraction of the baseline's value.
  Worse worse = Worse::kEither;
  bool advisory = false;  ///< A change is shown, and fails only an exact check.

  double allowance(double baseline) const;
};

/// Rules for metrics, by name or by a pattern with `*`. A later rule overrides what it states of an earlier one.
class Tolerances {
 public:
  static constexpr int kFormatVersion = 1;

  /// Within a file, a name overrides a pattern, and a longer pattern a shorter one.
  void load(const std::filesystem::path& file);
  /// Takes "METRIC=5%", "METRIC=60" or "METRIC=ignore".
  void assign(std::string_view assignment);
  /// Refuses a rule that matches none of `metrics`, since it is probably misspelt.
  void check_names(const std::vector<std::string>& metrics) const;

  Tolerance of(const std::string& metric) const;

 private:
  struct Rule {
    std::string pattern;
    std::string source;
    std::optional<double> absolute{};
    std::optional<double> relative{};
    std::optional<Worse> worse{};
  };

  std::vector<Rule> rules_;
};

}  // namespace egret
