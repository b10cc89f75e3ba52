#include <fnmatch.h>

#include <algorithm>
#include <array>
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

bool metric_matches(const std::string& pattern, const std::string& metric) {
  return pattern == metric || fnmatch(pattern.c_str(), metric.c_str(), 0) == 0;
}

/// Any change counts in a metric that has no better side.
Worse usual_direction(const std::string& metric) {
  const Json& better = catalogue_entry(metric).at("better");
  return better == "higher" ? Worse::kLower : better == "lower" ? Worse::kHigher : Worse::kEither;
}

}  // namespace

double Tolerance::allowance(double baseline) const {
  return std::max(absolute, relative * std::abs(baseline)) + kRoundingAllowance * std::abs(baseline);
}

void Tolerances::load(const std::filesystem::path& file) {
  const JsonDocument document = JsonDocument::load(file);
  document.root().format_version(kFormatVersion);
  document.root().allow_keys({"format_version", "metrics"});
  auto entries = document.root().at("metrics").members();
  std::ranges::stable_sort(entries, {}, [](const auto& entry) {
    return std::pair(entry.first.find('*') == std::string::npos, entry.first.size());
  });
  for (const auto& [pattern, entry] : entries) {
    entry.allow_keys({"absolute", "relative", "worse"});
    Rule& rule = rules_.emplace_back(Rule{.pattern = pattern, .source = file.string()});
    if (const auto field = entry.find("absolute")) rule.absolute = field->number(0);
    if (const auto field = entry.find("relative")) rule.relative = field->number(0);
    if (const auto field = entry.find("worse")) {
      rule.worse = static_cast<Worse>(field->choice({"higher", "lower", "either", "never"}));
    }
  }
}

void Tolerances::assign(std::string_view assignment) {
  const std::size_t equals = std::min(assignment.rfind('='), assignment.size());
  Rule rule{.pattern = boost::trim_copy(std::string(assignment.substr(0, equals))), .source = "--tolerance"};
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
  rules_.push_back(std::move(rule));
}

void Tolerances::check_names(const std::vector<std::string>& metrics) const {
  for (const Rule& rule : rules_) {
    if (std::ranges::any_of(metrics, [&](const std::string& name) { return metric_matches(rule.pattern, name); })) {
      continue;
    }
    throw InputError("{}: {}", rule.source, unknown_name("metric", rule.pattern, metrics));
  }
}

Tolerance Tolerances::of(const std::string& metric) const {
  // Fairness can fall when every job is served better, and occupancy has no better side. Each counts once it is named.
  const auto name = catalogue_entry(metric).at("name").get<std::string>();
  const std::string family = name.substr(0, name.find('.'));
  Tolerance tolerance{.worse = usual_direction(metric), .advisory = family == "fairness" || family == "occupancy"};
  for (const Rule& rule : rules_) {
    if (!metric_matches(rule.pattern, metric)) continue;
    if (tolerance.worse == Worse::kNeither)
      tolerance.worse = usual_direction(metric);  // A later rule takes it up again.
    tolerance = {rule.absolute.value_or(tolerance.absolute), rule.relative.value_or(tolerance.relative),
                 rule.worse.value_or(tolerance.worse), tolerance.advisory && !rule.pattern.starts_with(family)};
  }
  return tolerance;
}

}  // namespace egret
