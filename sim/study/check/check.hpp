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

/// kUnsure: the runs are too few to rule out that a mean is twice as bad.
enum class Verdict { kSame, kTolerated, kBetter, kWorse, kChanged, kMissing, kUnsure };

struct MetricCheck {
  std::string name;
  double baseline = 0;
  std::optional<double> result;
  Tolerance tolerance;
  Verdict verdict = Verdict::kSame;
  double noise = 0;  ///< For means: how far chance may take the result, on its side of the baseline.

  bool failed() const { return verdict >= Verdict::kWorse; }
};

struct RunCheck {
  std::string name;
  std::optional<std::string> problem{};  ///< The run is missing, or did not finish.
  std::vector<MetricCheck> metrics{};
  std::optional<std::string> divergence{};

  bool failed() const;
  bool differs() const;
};

struct CheckResult {
  std::vector<RunCheck> runs;
  std::vector<std::string> notes;
  bool is_of_means = false;     ///< Each of `runs` then stands for several.
  bool can_be_accepted = true;  ///< Every run of the result finished.

  bool failed() const;
};

struct CheckOptions {
  std::optional<std::filesystem::path> tolerances_file{};  ///< Without one, the baseline's tolerances.json if any.
  std::vector<std::string> tolerances{};                   ///< "METRIC=5%", "METRIC=60" or "METRIC=ignore".
  bool exact = false;                                      ///< A change for the better fails too.
  bool means = false;                                      ///< Judge means over seeds and windows, with their noise.
  std::vector<std::string> pairs{};  ///< "OLD=NEW": the result's policy NEW stands for the baseline's OLD.
};

using Tolerances = std::vector<std::pair<std::string, Tolerance>>;

/// One for each of a baseline's metrics, in their order.
Tolerances read_tolerances(const std::filesystem::path& baseline, const std::vector<std::string>& metrics,
                           const CheckOptions& options);

/// Checks every run and metric of a baseline. The folders are those of two runs, or of comparisons or sweeps.
CheckResult check(const std::filesystem::path& baseline, const std::filesystem::path& result,
                  const CheckOptions& options);

/// A table of what changed, and a last line that says whether the check passed.
std::string check_text(const CheckResult& result);
/// A test suite for each run, and a case for each metric.
std::string junit_xml(const CheckResult& result);

/// Describes the earliest job that two jobs.csv treat differently, if there is one.
std::optional<std::string> first_divergence(const std::filesystem::path& baseline, const std::filesystem::path& result);

/// Refuses now what accept_baseline() would refuse for any result: another's summary, or the loss of one of `inputs`.
void claim_baseline(const std::filesystem::path& baseline, const std::vector<std::filesystem::path>& inputs);

/// Replaces the results in `baseline` by those in `result`. Its other files, such as tolerances.json, stay.
void accept_baseline(const std::filesystem::path& baseline, const std::filesystem::path& result, bool summary_only);

}  // namespace egret
