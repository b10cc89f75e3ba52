#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>

#include "sim/run/text_table.hpp"
#include "sim/study/check/check.hpp"

namespace egret {
namespace {

constexpr std::size_t kMostRunsShown = 10;

constexpr const char* kUnsureText = "the seeds or windows are too few to rule out that it is twice as bad";

std::string verdict_text(Verdict verdict) {
  constexpr std::array kWords{"same", "tolerated", "better", "WORSE", "CHANGED", "MISSING", "UNSURE"};
  return kWords.at(static_cast<std::size_t>(verdict));
}

std::string change_text(const MetricCheck& metric) {
  if (!metric.result) return "";
  const double change = *metric.result - metric.baseline;
  const char* sign = change > 0 ? "+" : "";
  if (metric.baseline == 0) return sign + readable_number(change);
  return sign + readable_number(100 * change / std::abs(metric.baseline)) + "%";
}

std::string allowance_text(const MetricCheck& metric) {
  const Tolerance& tolerance = metric.tolerance;
  if (tolerance.advisory) return "any";
  if (metric.verdict == Verdict::kUnsure) return "";
  if (metric.noise > tolerance.allowance(metric.baseline))
    return fmt::format("{} (noise)", readable_number(metric.noise));
  if (tolerance.relative * std::abs(metric.baseline) <= tolerance.absolute) return readable_number(tolerance.absolute);
  return fmt::format("{:g}%", 100 * tolerance.relative);
}

std::string run_check_text(const RunCheck& run) {
  if (run.problem) return fmt::format("{}: {}\n", run.name, *run.problem);
  std::vector<std::vector<std::string>> rows{{"metric", "baseline", "result", "change", "allowed", "verdict"}};
  for (const MetricCheck& metric : run.metrics) {
    if (metric.verdict == Verdict::kSame) continue;
    rows.push_back({metric.name, readable_number(metric.baseline), metric.result ? readable_number(*metric.result) : "",
                    change_text(metric), allowance_text(metric), verdict_text(metric.verdict)});
  }
  return fmt::format("{}: {}\n{}{}", run.name, run.failed() ? "failed" : "passed", text_table(rows, "<>>>><"),
                     run.divergence ? *run.divergence + '\n' : "");
}

std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char letter : boost::locale::conv::utf_to_utf<char>(text)) {  // Drops bytes that are not UTF-8.
    if (std::string_view("<>&\"\n").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    }
  }
  return escaped;
}

struct JunitCase {
  std::string name;
  std::optional<std::string> failure;
};

std::vector<JunitCase> junit_cases(const RunCheck& run) {
  std::vector<JunitCase> cases{{"finished", run.problem}};
  for (const MetricCheck& metric : run.metrics) {
    cases.push_back({metric.name, std::nullopt});
    if (!metric.failed()) continue;
    const std::string cause = metric.verdict == Verdict::kUnsure ? kUnsureText : "allowed: " + allowance_text(metric);
    cases.back().failure = metric.result ? fmt::format("was {}, is {} ({}; {})", metric.baseline, *metric.result,
                                                       change_text(metric), cause)
                                         : "missing from the result";
  }
  return cases;
}

}  // namespace

std::string check_text(const CheckResult& result) {
  std::string text;
  for (const std::string& note : result.notes) text += fmt::format("Note: {}.\n", note);
  std::vector<const RunCheck*> differing;
  std::size_t metrics = 0;
  for (const RunCheck& run : result.runs) {
    if (run.differs()) differing.push_back(&run);
    metrics += run.metrics.size();
  }
  std::ranges::stable_sort(differing, std::greater(), &RunCheck::failed);
  const auto failed = std::ranges::count_if(differing, &RunCheck::failed);
  const std::size_t shown = std::min(differing.size(), kMostRunsShown);
  for (std::size_t i = 0; i < shown; ++i) text += run_check_text(*differing[i]) + '\n';
  if (shown < differing.size()) {
    text += fmt::format("... and {}; --junit lists every failure.\n", counted(differing.size() - shown, "other run"));
  }
  const std::string runs = counted(result.runs.size(), result.is_of_means ? "group" : "run");
  const auto is_unsure = [](const RunCheck& run) {
    return std::ranges::count(run.metrics, Verdict::kUnsure, &MetricCheck::verdict) > 0;
  };
  if (std::ranges::any_of(result.runs, is_unsure))
    text += fmt::format("Where a metric is UNSURE, {}. Add more, or ignore that metric.\n", kUnsureText);
  if (failed > 0) {
    return text + fmt::format("FAILED: {} of {}. {}\n", failed, runs,
                              result.can_be_accepted ? "If this is intended, repeat with --accept."
                                                     : "Not every run of the result finished; make it again.");
  }
  return text + fmt::format("Passed: {} of {}{}.\n", counted(metrics, "metric"), runs,
                            differing.empty() ? ", all as in the baseline" : "");
}

std::string junit_xml(const CheckResult& result) {
  std::string suites;
  std::size_t tests = 0;
  std::size_t failures = 0;
  for (const RunCheck& run : result.runs) {
    const auto cases = junit_cases(run);
    const auto failed = std::ranges::count_if(cases, [](const JunitCase& one) { return one.failure.has_value(); });
    const std::string name = xml_text(run.name);
    suites += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\">\n", name, cases.size(), failed);
    for (const JunitCase& one : cases) {
      suites += fmt::format(R"(    <testcase classname="{}" name="{}")", name, xml_text(one.name));
      suites += one.failure ? fmt::format("><failure message=\"{}\">{}</failure></testcase>\n", xml_text(*one.failure),
                                          xml_text(run.divergence.value_or("")))
                            : "/>\n";
    }
    suites += "  </testsuite>\n";
    tests += cases.size();
    failures += failed;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"egret check\" tests=\"{}\" failures=\"{}\">\n{}</testsuites>\n",
      tests, failures, suites);
}

}  // namespace egret
