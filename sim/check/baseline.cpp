#include <algorithm>
#include <set>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/check/check.hpp"
#include "sim/run/summary_table.hpp"

namespace egret {
namespace {

/// What Egret wrote in a result folder, by path from the folder.
std::set<std::filesystem::path> result_entries(const std::filesystem::path& folder, const SummaryTable& table) {
  std::set<std::filesystem::path> entries;
  for (const char* name : {"summary.json", "summary.csv", "sweep.json", "jobs.csv", "dropped.csv", "cluster.json",
                           "manifest.json", "report.html"}) {
    if (std::filesystem::exists(folder / name)) entries.insert(name);
  }
  for (const SummaryRow& row : table.rows()) {
    if (!row.folder.empty() && std::filesystem::exists(folder / row.folder / "summary.json"))
      entries.insert(row.folder);
  }
  return entries;
}

/// Copies the new baseline to `draft`, and returns its entries.
std::set<std::filesystem::path> draft_baseline(const std::filesystem::path& draft, const std::filesystem::path& result,
                                               SummaryTable table, bool summary_only) {
  std::filesystem::remove_all(draft);
  std::filesystem::create_directories(draft);
  if (summary_only && !table.is_single_run()) {
    table.forget_folders();
    write_file(draft / "summary.csv", table.to_csv());
    return {"summary.csv"};
  }
  auto entries = summary_only ? std::set<std::filesystem::path>{"summary.json"} : result_entries(result, table);
  entries.erase("report.html");
  for (const auto& entry : entries) {
    std::filesystem::create_directories((draft / entry).parent_path());
    std::filesystem::copy(result / entry, draft / entry, std::filesystem::copy_options::recursive);
  }
  return entries;
}

}  // namespace

void accept_baseline(const std::filesystem::path& baseline, const std::filesystem::path& result, bool summary_only) {
  namespace fs = std::filesystem;
  const SummaryTable table = SummaryTable::load(result);
  if (table.rows().empty() || !std::ranges::all_of(table.rows(), &SummaryRow::ok)) {
    throw InputError("{}: not every run finished, so it cannot be a baseline; see its summary.csv", result.string());
  }
  if (fs::exists(baseline) && (!fs::is_directory(baseline) || fs::equivalent(baseline, result))) {
    throw InputError("{}: a baseline needs a folder of its own; name another", baseline.string());
  }
  const bool has_results = fs::exists(baseline / "summary.json") || fs::exists(baseline / "summary.csv");
  const auto old = has_results ? result_entries(baseline, SummaryTable::load(baseline)) : std::set<fs::path>{};

  // Nothing old goes until all that is new has been written.
  const auto draft = baseline / ".accepting";
  const auto entries = draft_baseline(draft, result, table, summary_only);
  for (const auto& entry : entries) {
    if (old.contains(entry) || !fs::exists(baseline / entry)) continue;
    fs::remove_all(draft);
    throw InputError("{}: it is in the way, and no part of a baseline; move it", (baseline / entry).string());
  }
  for (const auto& entry : old) fs::remove_all(baseline / entry);
  for (const auto& entry : entries) {
    fs::create_directories((baseline / entry).parent_path());
    fs::rename(draft / entry, baseline / entry);
  }
  fs::remove_all(draft);
}

}  // namespace egret
