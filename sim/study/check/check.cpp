#include "sim/study/check/check.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "models/core/error.hpp"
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

bool is_replicate_key(const std::string& key) {
  return key == "seed" || key == "workload.window" || key == "workload.start";
}

/// How far the mean of `sample` may lie from the true one, but for a share `risk` of samples, by Student's t.
double margin_of_mean(const std::vector<double>& sample, double risk) {
  const auto count = static_cast<double>(sample.size());
  if (count < 2) return std::numeric_limits<double>::infinity();
  // In long double, Boost would set its tables up at every start of the program, which aborts under Valgrind.
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return quantile(boost::math::students_t_distribution<double, InDouble>(count - 1), 1 - risk / 2) *
         std::sqrt(std::max(0.0, boost::math::statistics::sample_variance(sample)) / count);
}

bool has_moved(const std::vector<MetricCheck>& pairs) {
  return std::ranges::any_of(pairs, [](const MetricCheck& pair) { return pair.verdict != Verdict::kSame; });
}

/// Whether `value` is beyond the tolerance, and at least twice as bad as the baseline.
bool is_twice_as_bad(const MetricCheck& means, double value) {
  const bool is_far =
      value >= means.baseline + std::abs(means.baseline) || value <= means.baseline - std::abs(means.baseline) / 2;
  return is_far && judge_metric(means.baseline, value, means.tolerance) >= Verdict::kWorse;
}

/// One metric of several pairs of runs, in a check in which `moved` metrics could each fail by chance. It is judged by
/// the logarithms of its ratios, since runs differ by factors. A value that is not above 0 leaves only differences.
MetricCheck judge_means(const std::vector<MetricCheck>& pairs, std::size_t moved) {
  constexpr double kRiskOfFalseAlarm = 0.025;  // For the whole check.
  constexpr double kRiskOfMiss = 0.05;         // Half of it lies on the side that hides a doubling.
  if (const auto lacking = std::ranges::find(pairs, Verdict::kMissing, &MetricCheck::verdict); lacking != pairs.end())
    return *lacking;
  const bool by_ratio =
      std::ranges::all_of(pairs, [](const auto& pair) { return pair.baseline > 0 && pair.result > 0; });
  const auto scaled = [&](double value) { return by_ratio ? std::log(value) : value; };
  const auto unscaled = [&](double value) { return by_ratio ? std::exp(value) : value; };
  std::vector<double> levels;
  std::vector<double> changes;
  for (const MetricCheck& pair : pairs) {
    levels.push_back(scaled(pair.baseline));
    changes.push_back(scaled(*pair.result) - levels.back());
  }
  const double level = boost::math::statistics::mean(levels);
  const double change = boost::math::statistics::mean(changes);
  MetricCheck means{pairs[0].name, unscaled(level), unscaled(level + change), pairs[0].tolerance};
  if (!has_moved(pairs)) return means;

  const double margin = margin_of_mean(changes, kRiskOfMiss);
  const bool may_be_doubled = is_twice_as_bad(means, unscaled(level + change + margin)) ||
                              is_twice_as_bad(means, unscaled(level + change - margin));
  // One that fails in any case needs no guard against a false alarm.
  const double noise =
      may_be_doubled ? margin : margin_of_mean(changes, kRiskOfFalseAlarm / static_cast<double>(moved));
  means.noise = std::abs(unscaled(level + std::copysign(noise, change)) - means.baseline);
  Tolerance with_noise = means.tolerance;
  with_noise.absolute = std::max(with_noise.absolute, means.noise);
  means.verdict = judge_metric(means.baseline, means.result, with_noise);
  if (may_be_doubled && !means.failed()) means.verdict = Verdict::kUnsure;
  return means;
}

class Checker {
 public:
  Checker(const std::filesystem::path& baseline, const std::filesystem::path& result, const CheckOptions& options)
      : baseline_folder_(baseline),
        result_folder_(result),
        baseline_(SummaryTable::load(baseline)),
        result_(SummaryTable::load(result)),
        exact_(options.exact) {
    report_.is_of_means = options.means;
    report_.can_be_accepted = !result_.rows().empty() && std::ranges::all_of(result_.rows(), &SummaryRow::ok);
    if (baseline_.is_single_run() != result_.is_single_run()) {
      throw InputError("{} is one run and {} is several; name two of a kind, such as a run's folder within the latter",
                       (baseline_.is_single_run() ? baseline : result).string(),
                       (baseline_.is_single_run() ? result : baseline).string());
    }
    if (baseline_.metric_names().empty()) {
      throw InputError("{}: the baseline holds no metrics; make it again with --accept", baseline.string());
    }
    tolerances_ = read_tolerances(baseline, baseline_.metric_names(), options);
    choose_keys();
    pair_policies(options.pairs);
    if (options.means && std::ranges::none_of(baseline_.axes(), is_replicate_key))
      throw InputError("--means: {} has no runs that differ in their seed or window; leave it out", baseline.string());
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
      if (matched.size() < baseline_.rows().size() && policies_of(baseline_) != policies_of(result_) &&
          renamed_.empty())
        report_.notes.emplace_back("the policies differ; --pair OLD=NEW checks one against another");
    }
    if (report_.is_of_means) take_means();
    return std::move(report_);
  }

 private:
  static std::set<std::string, std::less<>> policies_of(const SummaryTable& table) {
    std::set<std::string, std::less<>> names;
    for (const SummaryRow& row : table.rows()) names.emplace(table.label(row, "policy"));
    return names;
  }

  /// A policy that all runs share may differ, as a shared parameter may. Others are paired only on request.
  void pair_policies(const std::vector<std::string>& pairs) {
    const auto before = policies_of(baseline_);
    const auto after = policies_of(result_);
    if (before.size() == 1 && after.size() == 1 && pairs.empty()) renamed_[*before.begin()] = *after.begin();
    for (const std::string& pair : pairs) {
      // Either name may be a variant's, with a "=" of its own.
      const auto old_name = std::ranges::find_if(before, [&](const std::string& name) {
        return pair.starts_with(name + '=') && after.contains(pair.substr(name.size() + 1));
      });
      if (old_name == before.end())
        throw InputError("--pair {}: write a policy of the baseline, '=', and one of the result", quote(pair));
      renamed_[*old_name] = pair.substr(old_name->size() + 1);
      report_.notes.push_back(fmt::format("{} stands for {}", quote(renamed_[*old_name]), quote(*old_name)));
    }
  }

  /// Replaces the checks of the baseline's rows by one for each group of replicates.
  void take_means() {
    std::vector<std::string> keys = naming_keys_;
    std::erase_if(keys, is_replicate_key);
    std::map<std::string, std::map<std::string, std::vector<MetricCheck>>> pairs;  // By group and metric.
    std::vector<RunCheck> groups;
    for (std::size_t row = 0; row < report_.runs.size(); ++row) {
      const RunCheck& run = report_.runs[row];
      const std::string name = baseline_.describe(baseline_.rows()[row], keys);
      if (run.problem) groups.push_back(run);
      if (!run.problem && !pairs.contains(name)) groups.push_back({name});
      for (const MetricCheck& metric : run.metrics) pairs[name][metric.name].push_back(metric);
    }
    std::size_t moved = 0;
    for (const auto& [group, metrics] : pairs)
      moved += std::ranges::count_if(metrics, [](const auto& metric) { return has_moved(metric.second); });
    for (RunCheck& group : groups) {
      for (const auto& [name, tolerance] : tolerances_) {
        if (group.problem || !pairs[group.name].contains(name)) continue;
        MetricCheck& means = group.metrics.emplace_back(judge_means(pairs[group.name][name], moved));
        if (exact_ && means.verdict == Verdict::kBetter) means.verdict = Verdict::kChanged;
      }
    }
    report_.runs = std::move(groups);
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
    for (const std::string& key : matching_keys_) {
      const auto paired =
          key == "policy" && &table == &baseline_ ? renamed_.find(table.label(row, key)) : renamed_.end();
      labels.push_back(paired != renamed_.end() ? std::string_view(paired->second) : table.label(row, key));
    }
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
    if (!report_.is_of_means && checked.differs() && std::filesystem::exists(expected_jobs) &&
        std::filesystem::exists(actual_jobs) && divergences_left_[checked.failed() ? 1 : 0]-- > 0) {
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
  Tolerances tolerances_;
  std::vector<std::string> matching_keys_;
  std::vector<std::string> naming_keys_;
  std::map<std::string, std::string, std::less<>> renamed_;  ///< The result's policy for one of the baseline.
  std::array<int, 2> divergences_left_{kMostDivergences, kMostDivergences};  ///< For runs that pass, and that fail.
  CheckResult report_;
};

}  // namespace

bool RunCheck::failed() const { return problem || std::ranges::any_of(metrics, &MetricCheck::failed); }

bool RunCheck::differs() const { return problem || has_moved(metrics); }

bool CheckResult::failed() const { return std::ranges::any_of(runs, &RunCheck::failed); }

CheckResult check(const std::filesystem::path& baseline, const std::filesystem::path& result,
                  const CheckOptions& options) {
  return Checker(baseline, result, options).run();
}

}  // namespace egret
