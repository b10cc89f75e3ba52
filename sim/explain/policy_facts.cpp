#include <nlohmann/json.hpp>

#include "models/fuzzy/value.hpp"
#include "sim/explain/job_watch.hpp"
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

}  // namespace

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

}  // namespace egret
