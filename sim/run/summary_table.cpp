#include "sim/run/summary_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "models/core/containers.hpp"
#include "models/core/error.hpp"
#include "models/core/json.hpp"
#include "sim/output/csv.hpp"
#include "sim/run/text_table.hpp"

namespace egret {
namespace {

template <class Visitor>
void for_each_summary_number(const Json& object, const std::string& prefix, const Visitor& visit) {
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (member->is_object()) for_each_summary_number(*member, prefix + member.key() + '.', visit);
    if (member->is_number()) visit(prefix + member.key(), member->template get<double>());
  }
}

bool stays_inside(const std::filesystem::path& folder) {
  const auto normal = folder.lexically_normal();
  return folder.empty() || (folder.is_relative() && *normal.begin() != ".." && *normal.begin() != ".");
}

/// A negative number is no formula, and must stay a number.
std::string label_cell(const std::string& label) {
  return label.find_first_not_of("0123456789.", label.starts_with('-') ? 1 : 0) == std::string::npos ? label
                                                                                                     : csv_text(label);
}

/// Undoes what a spreadsheet or pandas does to a label when it saves the file: "4.0" for 4, "TRUE" for true.
std::string label_as_written(std::string_view cell) {
  std::string label = boost::trim_copy(std::string(cell));
  if (boost::iequals(label, "true") || boost::iequals(label, "false")) return boost::to_lower_copy(label);
  if (label.ends_with(".0") && label.find_first_not_of("-0123456789") == label.size() - 2)
    label.resize(label.size() - 2);
  return label;
}

}  // namespace

bool is_run_flag(std::string_view key) { return std::ranges::find(kRunFlags, key) != kRunFlags.end(); }

std::vector<std::string> flag_labels(const RunSpec& spec) {
  return {std::filesystem::path(spec.workload).filename(), std::filesystem::path(spec.platform.value_or("")).filename(),
          spec.policy, spec.placement, std::to_string(spec.seed)};
}

SummaryTable SummaryTable::load(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / "summary.json")) {
    SummaryTable table({});
    table.add_finished({}, folder);
    return table;
  }
  if (std::filesystem::exists(folder / "summary.csv")) return load_csv(folder / "summary.csv");
  throw InputError("{}: no summary.json or summary.csv here; name the folder of a finished run, comparison or sweep",
                   folder.string());
}

SummaryTable SummaryTable::load_csv(const std::filesystem::path& file) {
  const CsvTable csv(file);
  if (csv.header().size() == 1) {
    throw InputError("{}:1: expected column names separated by commas; save the file that way", file.string());
  }
  const std::size_t status = csv.column("status");
  const std::size_t reason = csv.column("reason");
  const std::size_t folder = csv.column("folder");
  const std::size_t version = csv.column("format_version");
  const auto variant = static_cast<std::size_t>(std::ranges::find(csv.header(), "variant") - csv.header().begin());
  for (const std::string& flag : kRunFlags) {
    if (csv.column(flag) > status) throw InputError("{}:1: {} must come before status; move it", file.string(), flag);
  }
  SummaryTable table({csv.header().begin(), csv.header().begin() + status});
  for (std::size_t line = 0; line < csv.row_count(); ++line) {
    if (csv.number(line, version) > kFormatVersion) {
      throw InputError("{}: this Egret reads up to version {}; upgrade it", file.string(), kFormatVersion);
    }
    SummaryRow row{.status = std::string(csv.text(line, status)),
                   .reason = std::string(csv.text(line, reason)),
                   .folder = std::string(csv.text(line, folder))};
    if (!stays_inside(row.folder)) {
      throw InputError("{}:{}: the folder {} is not within this one; clear the cell", file.string(), line + 2,
                       quote(row.folder));
    }
    for (std::size_t column = 0; column < csv.header().size(); ++column) {
      if (column < status) row.labels.push_back(label_as_written(csv.text(line, column)));
      if (column == variant) row.variant = csv.text(line, column);
      if (column <= status || column == reason || column == folder || column == variant || column == version) continue;
      if (!csv.text(line, column).empty()) table.set_metric(row, csv.header()[column], csv.number(line, column));
    }
    table.add(std::move(row));
  }
  return table;
}

void SummaryTable::add_finished(SummaryRow row, const std::filesystem::path& parent) {
  for_each_summary_number(load_json(parent / row.folder / "summary.json", kFormatVersion).raw(), "",
                          [&](const std::string& name, double value) {
                            const bool is_key = std::ranges::find(keys_, name) != keys_.end();
                            if (name != "format_version") set_metric(row, is_key ? "result." + name : name, value);
                          });
  add(std::move(row));
}

void SummaryTable::set_metric(SummaryRow& row, const std::string& name, double value) {
  const std::size_t slot = metric_slots_.try_emplace(name, metric_slots_.size()).first->second;
  row.metrics.resize(metric_slots_.size());
  row.metrics[slot] = value;
}

void SummaryTable::forget_folders() {
  for (SummaryRow& row : rows_) row.folder.clear();
}

std::vector<std::string> SummaryTable::metric_names() const {
  std::vector<std::string> names = keys_of(metric_slots_);
  std::ranges::stable_sort(names, {},
                           [](const std::string& name) { return std::ranges::find(kHeadlineMetrics, name); });
  return names;
}

std::optional<double> SummaryTable::metric(const SummaryRow& row, std::string_view name) const {
  const auto found = metric_slots_.find(name);
  return found != metric_slots_.end() && found->second < row.metrics.size() ? row.metrics[found->second] : std::nullopt;
}

std::string_view SummaryTable::label(const SummaryRow& row, std::string_view key) const {
  const auto found = std::ranges::find(keys_, key);
  return found == keys_.end() ? std::string_view() : row.labels[found - keys_.begin()];
}

std::vector<std::string> SummaryTable::axes() const {
  std::vector<std::string> varying;
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    const auto differs = [&](const SummaryRow& row) { return row.labels[key] != rows_.front().labels[key]; };
    if (std::ranges::any_of(rows_, differs)) varying.push_back(keys_[key]);
  }
  return varying;
}

std::string SummaryTable::describe(const SummaryRow& row, const std::vector<std::string>& keys) const {
  std::vector<std::string> parts;
  for (const std::string& key : keys) {
    const std::string value(label(row, key));
    if (!value.empty()) parts.push_back(is_run_flag(key) && key != "seed" ? value : fmt::format("{}={}", key, value));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string SummaryTable::to_csv() const {
  const std::vector<std::string> names = metric_names();
  std::string csv = fmt::format("{},status,reason,", fmt::join(keys_, ","));
  for (const std::string& name : names) csv += csv_text(name) + ',';
  const bool has_variants = std::ranges::any_of(rows_, [](const SummaryRow& row) { return !row.variant.empty(); });
  csv += has_variants ? "variant,folder,format_version\n" : "folder,format_version\n";
  for (const SummaryRow& row : rows_) {
    for (const std::string& text : row.labels) csv += label_cell(text) + ',';
    csv += fmt::format("{},{},", row.status, csv_text(row.reason));
    for (const std::string& name : names) {
      if (const auto value = metric(row, name)) csv += fmt::to_string(*value);
      csv += ',';
    }
    if (has_variants) csv += csv_text(row.variant) + ',';
    csv += fmt::format("{},{}\n", csv_text(row.folder), kFormatVersion);
  }
  return csv;
}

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
