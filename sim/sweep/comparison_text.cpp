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
    for (const std::string& name : metrics) {
      const auto value = table.metric(row, name);
      cells.push_back(value ? readable_number(*value) : "-");
    }
  }
  std::string text = text_table(rows, '<' + std::string(metrics.size(), '>'));
  for (const SummaryRow& row : table.rows()) {
    const auto seeds = table.metric(row, "seeds.count");
    const auto range = [&](const std::string& name) {
      return fmt::format("{} to {}", readable_number(*table.metric(row, "seeds." + name + ".low")),
                         readable_number(*table.metric(row, "seeds." + name + ".high")));
    };
    if (seeds)
      text += fmt::format("{} over {} seeds: slowdown {}, mean wait {} s\n", name_of(row), *seeds,
                          range("mean_bounded_slowdown"), range("mean_wait"));
  }
  return text;
}

}  // namespace egret
