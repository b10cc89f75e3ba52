#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/cli/command.hpp"
#include "sim/output/metrics.hpp"
#include "sim/system/installation.hpp"
#include "sim/world/world.hpp"

namespace egret {
namespace {

void list_names(std::string_view kind, std::string_view title,
                const std::vector<std::pair<std::string, std::string>>& entries, bool markdown) {
  fmt::print(fmt::runtime(markdown ? "| {0} | What it does |\n|---|---|\n" : "{1}\n"), kind, title);
  for (const auto& [name, help] : entries)
    fmt::print(fmt::runtime(markdown ? "| `{}` | {} |\n" : "  {:<18} {}\n"), name, help);
}

void list_metrics(bool markdown) {
  fmt::print("{}\n", markdown ? "| Metric | Unit | Better | Meaning |\n|---|---|---|---|" : "Metrics (summary.json)");
  for (const Json& entry : metric_catalogue()) {
    fmt::print(fmt::runtime(markdown ? "| `{}` | {} | {} | {} |\n" : "  {:<27}{:<2}{:<8} {}\n"),
               entry.value("name", ""), entry.value("unit", ""), entry.value("better", ""), entry.value("meaning", ""));
  }
}

void list_parameters(bool markdown) {
  fmt::print("{}\n", markdown ? "| Parameter | Default | Values | Meaning |\n|---|---|---|---|"
                              : "Parameters (--set KEY=VALUE)");
  for (const auto& [name, info] : all_parameters()) {
    fmt::print(fmt::runtime(markdown ? "| `{}` | {} | {}{} | {} |\n" : "  {} (default: {}; {}{})\n      {}\n"), name,
               info.fallback ? to_text(*info.fallback) : "unset", info.range(),
               info.unit.empty() ? "" : ", in " + info.unit, info.help);
  }
}

void list_bundled(const std::string& folder, bool markdown) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(data_directory() / folder, absent)) {
    if (entry.path().filename() == "earlier") continue;  // They serve only to repeat stored runs.
    if (entry.is_directory() || entry.path().extension() == ".json" || entry.path().extension() == ".swf" ||
        entry.path().extension() == ".xml") {
      names.push_back(entry.path().filename().string() + (entry.is_directory() ? "/" : ""));
    }
  }
  std::ranges::sort(names);
  fmt::print("Bundled {}, in {}\n", folder, (data_directory() / folder).string());
  for (const std::string& name : names) fmt::print("{}{}\n", markdown ? "- " : "  ", name);
}

int print_lists(const std::string& wanted, bool markdown) {
  const std::vector<std::string> topics{"policies", "placements", "platforms", "workloads",
                                        "presets",  "results",    "metrics",   "parameters"};
  if (!wanted.empty()) index_of_name("topic", wanted, topics);
  for (const std::string& topic : wanted.empty() ? topics : std::vector{wanted}) {
    if (wanted.empty() && topic != topics.front()) fmt::print("\n");
    if (topic == "policies") {
      std::vector<std::pair<std::string, std::string>> policies;
      for (const PolicyEntry& policy : policy_registry()) policies.emplace_back(policy.name, policy.help);
      list_names("Policy", "Policies (--policy NAME)", policies, markdown);
    } else if (topic == "placements") {
      list_names("Placement", "Placements (--placement NAME)", kPlacements, markdown);
    } else if (topic == "metrics") {
      list_metrics(markdown);
    } else if (topic == "parameters") {
      list_parameters(markdown);
    } else {
      list_bundled(topic, markdown);
    }
  }
  return kExitDone;
}

Action define_list(CLI::App& command) {
  const auto topic = std::make_shared<std::string>();
  const auto markdown = std::make_shared<bool>();
  command.add_option("topic", *topic,
                     "policies, placements, platforms, workloads, presets, results, metrics or parameters");
  command.add_flag("--markdown", *markdown, "Print Markdown");
  return [=] { return print_lists(*topic, *markdown); };
}

const bool kListRegistered = register_command({.name = "list",
                                               .summary = "Show the policies, parameters and bundled files",
                                               .examples = {"egret list", "egret list parameters"},
                                               .define = define_list});

}  // namespace
}  // namespace egret
