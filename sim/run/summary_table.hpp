#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/world/run_spec.hpp"

namespace egret {

/// The first keys of every summary.csv.
inline const std::vector<std::string> kRunFlags{"workload", "platform", "policy", "placement", "seed"};
bool is_run_flag(std::string_view key);
/// A run's value for each of kRunFlags, with files by their names.
std::vector<std::string> flag_labels(const RunSpec& spec);

struct SummaryRow {
  std::vector<std::string> labels{};  ///< By key.
  std::string status = "ok";          ///< Or "failed", or "timeout".
  std::string reason{};
  std::string folder{};                          ///< From the table's own folder. Empty: the run's files are not kept.
  std::vector<std::optional<double>> metrics{};  ///< Read them through the table.
  std::string variant{};  ///< In a comparison: the policy as the user wrote it, if neither folder nor label says it.

  bool ok() const { return status == "ok"; }
};

/// summary.csv: a row per run, with what it was given and every number of its summary.json.
class SummaryTable {
 public:
  static constexpr int kFormatVersion = 1;

  explicit SummaryTable(std::vector<std::string> keys) : keys_(std::move(keys)) {}
  /// The folder of a comparison or a sweep. That of one run gives one row and no keys.
  static SummaryTable load(const std::filesystem::path& folder);
  static SummaryTable load_csv(const std::filesystem::path& file);

  /// Adds a row that has no metrics.
  void add(SummaryRow row) { rows_.push_back(std::move(row)); }
  /// Adds a row with the metrics in `parent / row.folder`.
  void add_finished(SummaryRow row, const std::filesystem::path& parent);
  void forget_folders();

  const std::vector<std::string>& keys() const { return keys_; }
  const std::vector<SummaryRow>& rows() const { return rows_; }
  bool is_single_run() const { return keys_.empty(); }
  /// The headline metrics, then the others by name.
  std::vector<std::string> metric_names() const;
  std::optional<double> metric(const SummaryRow& row, std::string_view name) const;
  /// Empty when the row leaves the key unset, or the table lacks it.
  std::string_view label(const SummaryRow& row, std::string_view key) const;
  /// The keys that differ between rows.
  std::vector<std::string> axes() const;
  /// Such as "easy, seed=2".
  std::string describe(const SummaryRow& row, const std::vector<std::string>& keys) const;

  std::string to_csv() const;

 private:
  void set_metric(SummaryRow& row, const std::string& name, double value);

  std::vector<std::string> keys_;
  std::map<std::string, std::size_t, std::less<>> metric_slots_;
  std::vector<SummaryRow> rows_;
};

/// The metrics that tables lead with.
inline const std::vector<std::string> kHeadlineMetrics{"mean_bounded_slowdown", "mean_wait", "max_wait", "utilization",
                                                       "makespan"};

/// A run that loses more jobs has less work to do, so its other figures flatter it.
inline constexpr std::array<std::string_view, 3> kLostJobMetrics{"jobs.rejected", "jobs.skipped", "jobs.killed"};

struct UnevenLoss {
  std::string metric;
  std::string fate;  ///< Such as "rejected".
  const SummaryRow* fewest;
  const SummaryRow* most;
};

/// Those of the metrics in which the table's finished runs differ.
std::vector<UnevenLoss> uneven_losses(const SummaryTable& table);

/// A line for each, which names the two extreme runs.
std::string uneven_losses_text(const SummaryTable& table);

}  // namespace egret
