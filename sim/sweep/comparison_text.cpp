#include "sim/sweep/comparison_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/run/lost_jobs.hpp"
#include "sim/run/text_table.hpp"

namespace egret {

std::string comparison_text(const SummaryTable& table) {
  std::vector<std::string> metrics = headline_metrics();
  std::vector<std::vector<std::string>> rows{
      {"policy", "mean bounded slowdown", "mean wait (s)", "longest wait (s)", "utilization", "makespan (s)"}};
  const auto has_programs = [&](const SummaryRow& row) { return table.metric(row, "programs.submitted").has_value(); };
  if (std::ranges::any_of(table.rows(), has_programs)) {
    metrics.insert(metrics.end(), {"programs.mean_turnaround", "cost"});
    rows.front().insert(rows.front().end(), {"program turnaround (s)", "cost"});
  }
  if (std::ranges::count(table.metric_names(), "trials.wasted_share") > 0) {
    metrics.emplace_back("trials.wasted_share");
    rows.front().emplace_back("share wasted");
  }
  for (const UnevenLoss& loss : uneven_losses(table)) {
    metrics.push_back(loss.metric);
    rows.front().push_back("jobs " + loss.fate);
  }
  const auto name_of = [&](const SummaryRow& row) {
    if (!row.variant.empty()) return row.variant;
    return row.ok() ? row.folder : std::string(table.label(row, "policy"));
  };
  for (const SummaryRow& row : table.rows()) {
    auto& cells = rows.emplace_back(1, name_of(row));
    if (table.metric(row, "trials.wasted_share") && cells[0].find("policy.trials") == std::string::npos)
      cells[0] += " (trials)";
    if (table.metric(row, "exact_request_share")) cells[0] += " (exact requests)";
    for (const std::string& name : metrics) {
      const auto over_seeds = table.metric(row, "seeds." + name + ".mean");
      const auto value = over_seeds ? over_seeds : table.metric(row, name);
      cells.push_back(value ? readable_number(*value) : "-");
    }
  }
  std::string text = text_table(rows, '<' + std::string(metrics.size(), '>'));
  for (const SummaryRow& row : table.rows()) {
    const auto end = [&](const char* name, const char* which) {
      return readable_number(table.metric(row, fmt::format("seeds.{}.{}", name, which)).value_or(0));
    };
    if (end("mean_wait", "low") == end("mean_wait", "high")) continue;  // It has one seed, or the seed has no effect.
    text += fmt::format("{} over {} seeds: slowdown {} to {}, mean wait {} to {} s; its row has the means\n",
                        name_of(row), table.metric(row, "seeds.count").value_or(1), end("mean_bounded_slowdown", "low"),
                        end("mean_bounded_slowdown", "high"), end("mean_wait", "low"), end("mean_wait", "high"));
  }
  return text;
}

}  // namespace egret
