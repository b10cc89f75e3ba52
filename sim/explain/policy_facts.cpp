#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/core/job.hpp"
#include "models/fuzzy/value.hpp"
#include "sim/explain/explain.hpp"
#include "sim/explain/policy_view.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/text_table.hpp"

namespace egret {
namespace {

std::string named_values_table(const char* kind, const Json& values) {
  std::vector<std::vector<std::string>> rows{{kind, "value"}};
  for (const Json& value : values)
    rows.push_back({value["name"], to_text(fuzzy::Interval{value["low"], value["high"]})});
  return text_table(rows, "<<");
}

/// The header's second word is also the key of each entry's amount.
std::string amounts_table(const std::vector<std::string>& header, const Json& entries) {
  std::vector<std::vector<std::string>> rows{header};
  for (const Json& entry : entries)
    rows.push_back({entry["name"], fmt::format("{:.0f}", entry[header[1]].get<double>())});
  return text_table(rows, "<>");
}

std::string facts_text(const Json& facts) {
  std::string text = "What the policy saw when it started the job\n";
  for (const auto& [key, value] : facts.get_ref<const Json::object_t&>()) {
    if (value.is_number()) text += fmt::format("  {}: {}\n", key, readable_number(value));
    if (value.is_string()) text += fmt::format("  {}: {}\n", key, value.get<std::string>());
  }
  for (const auto& [key, kind] :
       {std::pair{"indicators", "indicator"}, {"evaluations", "evaluation"}, {"outputs", "output"}}) {
    if (facts.contains(key)) text += '\n' + named_values_table(kind, facts[key]);
  }
  if (facts.contains("factors")) text += '\n' + amounts_table({"factor", "points"}, facts["factors"]);
  if (facts.contains("reasons")) text += '\n' + amounts_table({"Slurm's reason", "seconds"}, facts["reasons"]);
  if (!facts.contains("rules")) return text;
  text += "\nStrongest rules\n";
  for (const Json& rule : facts["rules"]) {
    text += fmt::format("  {:.3f}  {}. {}\n", rule["strength"].get<double>(), rule["number"].get<int>(),
                        rule["text"].get<std::string>());
  }
  return text;
}

/// Whatever keeps the run from being repeated is an InputError.
Json repeated_facts(const std::filesystem::path& folder, const std::string& job, double start) {
  const RepeatedRun run = read_manifest(folder);
  if (!run.changes.empty()) throw InputError("{}; restore it", run.changes.front());
  for (const auto& [role, file] : input_files(run.spec)) {
    if (!input_hash(file)) throw InputError("the {} came from a pipe; run again from a file", role);
  }
  Json facts = explain_job(run.spec, job);
  constexpr double kRecordedPrecision = 0.01;  // Seconds. The time spent finding nodes is kept in single precision.
  if (std::abs(facts.value("start", -kNever) - start) > kRecordedPrecision) {
    throw InputError("the job now starts at another time, so Egret or a bundled model has changed; run again");
  }
  facts.erase("start");
  return facts;
}

}  // namespace

std::string explain_policy_view(const std::filesystem::path& folder, const std::string& job, double start) {
  try {
    const Json facts = repeated_facts(folder, job, start);
    return facts.empty() ? "This policy used no indicators.\n" : facts_text(facts);
  } catch (const InputError& error) {
    return fmt::format(
        "Note: indicators, evaluations and rules come from repeating the run, which is not possible: {}\n",
        error.what());
  }
}

}  // namespace egret
