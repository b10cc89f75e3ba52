#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/core/json.hpp"
#include "sim/output/metrics.hpp"
#include "sim/study/check/check.hpp"
#include "sim/text/cells.hpp"

namespace egret {
namespace {

constexpr double kRoundingAllowance = 1e-9;
constexpr int kTolerancesFormatVersion = 1;

/// For metrics by name, or by a pattern with `*`. A later rule overrides what it states of an earlier one.
struct ToleranceRule {
  std::string pattern;
  std::string source;
  std::optional<double> absolute{};
  std::optional<double> relative{};
  std::optional<Worse> worse{};
};

bool metric_matches(const std::string& pattern, const std::string& metric) {
  return pattern == metric || fnmatch(pattern.c_str(), metric.c_str(), 0) == 0;
}

/// Any change counts in a metric that has no better side.
Worse usual_direction(const std::string& metric) {
  const Json& better = catalogue_entry(metric).at("better");
  return better == "higher" ? Worse::kLower : better == "lower" ? Worse::kHigher : Worse::kEither;
}

/// Within a file, a name overrides a pattern, and a longer pattern a shorter one.
void load_rules(const std::filesystem::path& file, std::vector<ToleranceRule>& rules) {
  auto entries = load_json(file, kTolerancesFormatVersion, {"metrics"}).at("metrics").members();
  std::ranges::stable_sort(entries, {}, [](const auto& entry) {
    return std::pair(entry.first.find('*') == std::string::npos, entry.first.size());
  });
  for (const auto& [pattern, entry] : entries) {
    entry.allow_keys({"absolute", "relative", "worse"});
    ToleranceRule& rule = rules.emplace_back(ToleranceRule{.pattern = pattern, .source = file.string()});
    if (const auto field = entry.find("absolute")) rule.absolute = field->number(0);
    if (const auto field = entry.find("relative")) rule.relative = field->number(0);
    if (const auto field = entry.find("worse")) {
      rule.worse = static_cast<Worse>(field->choice({"higher", "lower", "either", "never"}));
    }
  }
}

ToleranceRule parse_rule(std::string_view assignment) {
  const std::size_t equals = std::min(assignment.rfind('='), assignment.size());
  ToleranceRule rule{.pattern = boost::trim_copy(std::string(assignment.substr(0, equals))), .source = "--tolerance"};
  const std::string value = boost::trim_copy(std::string(assignment.substr(std::min(equals + 1, assignment.size()))));
  const bool is_percent = value.ends_with('%');
  const auto number = parse_number(boost::trim_copy(value.substr(0, value.size() - (is_percent ? 1 : 0))));
  if (value == "ignore") {
    rule.worse = Worse::kNeither;
  } else if (number && *number >= 0 && is_percent) {
    rule.relative = *number / 100;
  } else if (number && *number >= 0) {
    rule.absolute = number;
  } else {
    throw InputError("--tolerance {}: write it as METRIC=2.5%, METRIC=60 or METRIC=ignore", quote(assignment));
  }
  return rule;
}

Tolerance tolerance_of(const std::string& metric, const std::vector<ToleranceRule>& rules) {
  // Fairness can fall when every job is served better, and occupancy has no better side. Each counts once it is named.
  const auto name = catalogue_entry(metric).at("name").get<std::string>();
  const std::string family = name.substr(0, name.find('.'));
  Tolerance tolerance{.worse = usual_direction(metric), .advisory = family == "fairness" || family == "occupancy"};
  for (const ToleranceRule& rule : rules) {
    if (!metric_matches(rule.pattern, metric)) continue;
    if (tolerance.worse == Worse::kNeither)
      tolerance.worse = usual_direction(metric);  // A later rule takes it up again.
    tolerance = {rule.absolute.value_or(tolerance.absolute), rule.relative.value_or(tolerance.relative),
                 rule.worse.value_or(tolerance.worse), tolerance.advisory && !rule.pattern.starts_with(family)};
  }
  return tolerance;
}

}  // namespace

double Tolerance::allowance(double baseline) const {
  return std::max(absolute, relative * std::abs(baseline)) + kRoundingAllowance * std::abs(baseline);
}

Tolerances read_tolerances(const std::filesystem::path& baseline, const std::vector<std::string>& metrics,
                           const CheckOptions& options) {
  std::vector<ToleranceRule> rules;
  const auto file = options.tolerances_file.value_or(baseline / "tolerances.json");
  if (options.tolerances_file || std::filesystem::exists(file)) load_rules(file, rules);
  for (const std::string& assignment : options.tolerances) rules.push_back(parse_rule(assignment));
  for (const ToleranceRule& rule : rules) {  // One that matches nothing is probably misspelt.
    if (std::ranges::none_of(metrics, [&](const std::string& name) { return metric_matches(rule.pattern, name); }))
      throw InputError("{}: {}", rule.source, unknown_name("metric", rule.pattern, metrics));
  }
  Tolerances tolerances;
  for (const std::string& name : metrics) {
    Tolerance& tolerance = tolerances.emplace_back(name, tolerance_of(name, rules)).second;
    if (options.exact) tolerance.advisory = false;
  }
  return tolerances;
}

}  // namespace egret
