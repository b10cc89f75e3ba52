#pragma once

// Which files of a folder are Egret's. Each function gives those that are there, by their path from the folder. What
// cannot be read lists nothing.

#include <filesystem>
#include <set>

namespace egret {

/// The files of Egret's that no list names, and that are known by their contents.
enum class FileKind {
  kAny,
  kReport,
  kPicture,
  kJunit,
  kWorkload,  ///< A generated one.
  kModel,     ///< A trained or measured one.
  kLearningCurve,
};

/// Whether Egret wrote this file as one of that kind.
bool is_own_file(const std::filesystem::path& file, FileKind kind);

using FileNames = std::set<std::filesystem::path>;

inline constexpr const char* kReportName = "report.html";
inline constexpr const char* kPlotsFolder = "plots";
inline constexpr const char* kSweepWorkFolder = ".sweep";

/// kSummary is a summary.json or a summary.csv that was kept without its runs.
enum class ResultKind { kNone, kRun, kComparison, kSweep, kSummary };

ResultKind result_kind(const std::filesystem::path& folder);

/// A run's manifest and the files that it lists.
FileNames run_files(const std::filesystem::path& folder);
/// summary.csv, and a sweep's sweep.json.
FileNames table_files(const std::filesystem::path& folder);
/// The files of a result of any kind, with those of its runs.
FileNames result_files(const std::filesystem::path& folder);

/// What `egret plot` wrote with this folder as its --out.
FileNames plot_files(const std::filesystem::path& folder);
/// Lists every file of the folder as such.
void list_as_plots(const std::filesystem::path& folder);
/// The folder's own report and plots.
FileNames drawn_files(const std::filesystem::path& folder);
/// `results`, and what would be stale without them: the reports and plots of the folder and of its runs.
FileNames with_drawings(const std::filesystem::path& folder, FileNames results);

/// Adds `names`, which start at `subfolder`, to `all`.
void add_below(const std::filesystem::path& subfolder, const FileNames& names, FileNames& all);
/// Every file below a folder, Egret's or not.
FileNames files_below(const std::filesystem::path& folder);

}  // namespace egret
