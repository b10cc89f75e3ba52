#include "sim/check/check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "models/core/error.hpp"
#include "sim/run/lost_jobs.hpp"
#include "sim/run/summary_table.hpp"
#include "sim/run/text_table.hpp"

namespace egret {
namespace {

constexpr int kMostDivergences = 10;  ///< Each reads two jobs.csv.

Verdict judge_metric(double baseline, std::optional<double> result, const Tolerance& tolerance) {
  if (!result) return Verdict::kMissing;
  if (std::abs(*result - baseline) <= Tolerance{}.allowance(baseline)) return Verdict::kSame;
  if (std::abs(*result - baseline) <= tolerance.allowance(baseline) || tolerance.advisory) return Verdict::kTolerated;
  if (tolerance.worse == Worse::kEither) return Verdict::kChanged;
  return (*result > baseline) == (tolerance.worse == Worse::kHigher) ? Verdict::kWorse : Verdict::kBetter;
}

class Checker {
 public:
  Checker(const std::filesystem::path& baseline, const std::filesystem::path& result, const CheckOptions& options)
      : baseline_folder_(baseline),
        result_folder_(result),
        baseline_(SummaryTable::load(baseline)),
        result_(SummaryTable::load(result)),
        exact_(options.exact) {
    if (baseline_.is_single_run() != result_.is_single_run()) {
      throw InputError("{} is one run and {} is several; name two of a kind, such as a run's folder within the latter",
                       (baseline_.is_single_run() ? baseline : result).string(),
                       (baseline_.is_single_run() ? result : baseline).string());
    }
    if (baseline_.metric_names().empty()) {
      throw InputError("{}: the baseline holds no metrics; make it again with --accept", baseline.string());
    }
    read_tolerances(options);
    choose_keys();
    result_keeps_runs_ =
        std::ranges::any_of(result_.rows(), [&](const SummaryRow& row) { return has_own_summary(row); });
  }

  CheckResult run() {
    std::map<std::vector<std::string_view>, const SummaryRow*> results;
    for (const SummaryRow& row : result_.rows()) {
      const auto [entry, is_new] = results.emplace(key_of(result_, row), &row);
      if (is_new) continue;
      throw InputError("{}: the run {} has two rows; keep one", (result_folder_ / "summary.csv").string(),
                       quote(result_.describe(row, naming_keys_)));
    }
    std::set<const SummaryRow*> matched;
    for (const SummaryRow& expected : baseline_.rows()) {
      const auto found = results.find(key_of(baseline_, expected));
      if (found == results.end()) {
        report_.runs.push_back({baseline_.describe(expected, naming_keys_), "missing from the result"});
      } else {
        report_.runs.push_back(check_run(expected, *found->second));
        matched.insert(found->second);
      }
    }
    if (const std::size_t extra = result_.rows().size() - matched.size(); extra > 0) {
      report_.notes.push_back(fmt::format("the result has {} that the baseline lacks", counted(extra, "run")));
    }
    return std::move(report_);
  }

 private:
  void read_tolerances(const CheckOptions& options) {
    Tolerances rules;
    const auto file = options.tolerances_file.value_or(baseline_folder_ / "tolerances.json");
    if (options.tolerances_file || std::filesystem::exists(file)) rules.load(file);
    for (const std::string& assignment : options.tolerances) rules.assign(assignment);
    rules.check_names(baseline_.metric_names());
    for (const std::string& name : baseline_.metric_names()) {
      Tolerance& tolerance = tolerances_.emplace_back(name, rules.of(name)).second;
      if (exact_) tolerance.advisory = false;
    }
  }

  /// Runs are matched by their flags and axes. A parameter that all runs share may differ: it is what is being tested.
  void choose_keys() {
    std::set<std::string> axes;
    std::vector<std::string> keys = baseline_.keys();
    for (const SummaryTable* table : {&baseline_, &result_}) {
      for (const std::string& axis : table->axes()) axes.insert(axis);
    }
    std::ranges::copy_if(result_.keys(), std::back_inserter(keys),
                         [&](const std::string& key) { return std::ranges::count(baseline_.keys(), key) == 0; });
    for (const std::string& key : keys) {
      const std::string_view before = baseline_.label(baseline_.rows().front(), key);
      const std::string_view after = result_.rows().empty() ? before : result_.label(result_.rows().front(), key);
      if (is_run_flag(key) || axes.contains(key)) matching_keys_.push_back(key);
      if (key == "policy" || axes.contains(key)) naming_keys_.push_back(key);
      if (axes.contains(key) || before == after) continue;
      const auto shown = [](std::string_view label) { return label.empty() ? "unset" : quote(label); };
      report_.notes.push_back(fmt::format("{} was {} and is now {}", key, shown(before), shown(after)));
    }
  }

  std::vector<std::string_view> key_of(const SummaryTable& table, const SummaryRow& row) const {
    std::vector<std::string_view> labels;
    labels.reserve(matching_keys_.size());
    for (const std::string& key : matching_keys_) labels.push_back(table.label(row, key));
    return labels;
  }

  std::vector<MetricCheck> check_metrics(const SummaryRow& expected, const SummaryTable& table,
                                         const SummaryRow& actual) const {
    std::vector<MetricCheck> metrics;
    for (const auto& [name, tolerance] : tolerances_) {
      const auto before = baseline_.metric(expected, name);
      if (!before) continue;
      const auto after = table.metric(actual, name);
      if (tolerance.worse == Worse::kNeither) {
        // Unchecked, but shown, since it changes what the other figures mean.
        if (after && after != before && std::ranges::count(kLostJobMetrics, name) > 0) {
          metrics.push_back({name, *before, after, {.advisory = true}, Verdict::kTolerated});
        }
        continue;
      }
      const Verdict verdict = judge_metric(*before, after, tolerance);
      metrics.push_back(
          {name, *before, after, tolerance, exact_ && verdict == Verdict::kBetter ? Verdict::kChanged : verdict});
    }
    return metrics;
  }

  /// A row of summary.csv cannot vouch for a run that has since been removed, or made again.
  void check_own_files(const SummaryRow& expected, const SummaryRow& actual, RunCheck& checked) const {
    if (!has_own_summary(actual)) {
      checked.problem = fmt::format("missing from the result, which has no {}/summary.json", actual.folder);
      return;
    }
    SummaryTable own(result_.keys());
    own.add_finished({.folder = actual.folder}, result_folder_);
    auto metrics = check_metrics(expected, own, own.rows().front());
    if (std::ranges::any_of(metrics, &MetricCheck::failed)) checked.metrics = std::move(metrics);
  }

  bool has_own_summary(const SummaryRow& row) const {
    return !row.folder.empty() && std::filesystem::exists(result_folder_ / row.folder / "summary.json");
  }

  RunCheck check_run(const SummaryRow& expected, const SummaryRow& actual) {
    RunCheck checked{baseline_.is_single_run() ? "run" : baseline_.describe(expected, naming_keys_)};
    if (!actual.ok()) {
      checked.problem = fmt::format("{}: {}", actual.status, actual.reason);
      return checked;
    }
    checked.metrics = check_metrics(expected, result_, actual);
    if (!checked.failed() && result_keeps_runs_ && !actual.folder.empty()) check_own_files(expected, actual, checked);
    const auto expected_jobs = baseline_folder_ / expected.folder / "jobs.csv";
    const auto actual_jobs = result_folder_ / actual.folder / "jobs.csv";
    if (checked.differs() && std::filesystem::exists(expected_jobs) && std::filesystem::exists(actual_jobs) &&
        divergences_left_[checked.failed() ? 1 : 0]-- > 0) {
      checked.divergence = first_divergence(expected_jobs, actual_jobs);
    }
    return checked;
  }

  std::filesystem::path baseline_folder_;
  std::filesystem::path result_folder_;
  SummaryTable baseline_;
  SummaryTable result_;
  bool exact_;
  bool result_keeps_runs_ = false;  ///< Or it is a summary.csv alone.
  std::vector<std::pair<std::string, Tolerance>> tolerances_;
  std::vector<std::string> matching_keys_;
  std::vector<std::string> naming_keys_;
  std::array<int, 2> divergences_left_{kMostDivergences, kMostDivergences};  ///< For runs that pass, and that fail.
  CheckResult report_;
};

}  // namespace

bool RunCheck::failed() const { return problem || std::ranges::any_of(metrics, &MetricCheck::failed); }

bool RunCheck::differs() const {
  return problem || std::ranges::any_of(metrics, [](const MetricCheck& one) { return one.verdict != Verdict::kSame; });
}

bool CheckResult::failed() const { return std::ranges::any_of(runs, &RunCheck::failed); }

CheckResult check(const std::filesystem::path& baseline, const std::filesystem::path& result,
                  const CheckOptions& options) {
  return Checker(baseline, result, options).run();
}

}  // namespace egret
