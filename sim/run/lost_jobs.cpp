#include "sim/run/lost_jobs.hpp"

#include <fmt/core.h>

#include "models/core/error.hpp"
#include "sim/run/text_table.hpp"

namespace egret {

std::vector<UnevenLoss> uneven_losses(const SummaryTable& table) {
  std::vector<UnevenLoss> losses;
  for (const std::string_view metric : kLostJobMetrics) {
    UnevenLoss loss{std::string(metric), std::string(metric.substr(metric.find('.') + 1)), nullptr, nullptr};
    for (const SummaryRow& row : table.rows()) {
      const auto count = table.metric(row, metric);
      if (!count) continue;
      if (loss.fewest == nullptr || count < table.metric(*loss.fewest, metric)) loss.fewest = &row;
      if (loss.most == nullptr || count > table.metric(*loss.most, metric)) loss.most = &row;
    }
    if (loss.fewest != loss.most) losses.push_back(std::move(loss));
  }
  return losses;
}

std::string uneven_losses_text(const SummaryTable& table) {
  std::string text;
  for (const UnevenLoss& loss : uneven_losses(table)) {
    const auto extreme = [&](const SummaryRow& row) {
      const std::string name = table.describe(row, table.axes());
      return fmt::format("{} ({})", readable_number(table.metric(row, loss.metric).value_or(0)),
                         name.empty() ? "the defaults" : printable(name));
    };
    text += fmt::format("Note: the runs differ in jobs {}, from {} to {}.\n", loss.fate, extreme(*loss.fewest),
                        extreme(*loss.most));
  }
  return text;
}

}  // namespace egret
