#include "sim/run/own_files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/summary_table.hpp"

namespace egret {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPlotListName = ".egret-plots.json";
constexpr int kPlotListFormatVersion = 1;
constexpr std::uintmax_t kTextHeadBytes = 1 << 14;
constexpr std::uintmax_t kPdfHeadBytes = 1 << 26;  // A PDF names its creator at its end.

/// How a file begins, with spaces for its zero bytes. Empty unless it is a plain file.
std::string head_of(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return "";
  std::string head;
  for (const std::uintmax_t limit : {kTextHeadBytes, kPdfHeadBytes}) {
    head.resize(std::min(size, limit));
    std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
    if (!head.starts_with("%PDF")) break;
  }
  std::ranges::replace(head, '\0', ' ');
  return head;
}

/// Shell patterns.
const std::vector<std::string>& marks_of(FileKind kind) {
  static const std::map<FileKind, std::vector<std::string>> marks{
      {FileKind::kAny, {"*"}},
      {FileKind::kReport, {"<!DOCTYPE html>*<title>* · Egret</title>*"}},
      {FileKind::kPicture, {"*Egret, with Matplotlib*"}},
      {FileKind::kJunit, {"<?xml*<testsuites name=\"egret check\"*"}},
      {FileKind::kWorkload,
       {"; Version: 2.2\n; Computer: none; *\n; Note: egret generate *",
        "{\"format_version\": 1, \"programs\": ?\n{\"description\":{\"*"}},
      {FileKind::kModel,
       {"{*\"trained_on\": *\"sha256\": *", "{*\"description\": \"Trained on * simulator-labelled *",
        "{*Its coherence has since been measured on *"}},
      {FileKind::kLearningCurve, {"epoch,sample,mean_error,worst_error,*,format_version\n*"}}};
  return marks.at(kind);
}

bool is_plain_file(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored);
}

/// What `read` makes of a file. An empty value if the file is absent or malformed.
template <class Read>
auto read_if_possible(const fs::path& file, Read read) -> decltype(read(file)) {
  try {
    if (is_plain_file(file)) return read(file);
  } catch (const InputError&) {
    return {};
  }
  return {};
}

/// A list and its entries, none of which may lead out of its folder.
FileNames listed_files(const fs::path& list, const char* key, int format_version) {
  return read_if_possible(list, [&](const fs::path& file) {
    const JsonField document = load_json(file, format_version);
    FileNames names{file.filename()};
    for (const JsonField& entry : document.at(key).items()) {
      const fs::path name = entry.text();
      if (!name.has_parent_path() && is_plain_file(file.parent_path() / name)) names.insert(name);
    }
    return names;
  });
}

/// The copies that the manifest of `run` names, if they lie in the store of `folder`.
FileNames kept_inputs(const fs::path& folder, const fs::path& run) {
  return read_if_possible(folder / run / kManifestName, [&](const fs::path& manifest) {
    FileNames names;
    for (const fs::path& copy : copies_in_manifest(manifest)) {
      const fs::path name = (run / copy).lexically_normal();
      if (*name.begin() == kInputsFolder && is_plain_file(folder / name)) names.insert(name);
    }
    return names;
  });
}

std::optional<SummaryTable> own_table(const fs::path& folder) {
  return read_if_possible(folder / "summary.csv",
                          [](const fs::path& file) { return std::optional(SummaryTable::load_csv(file)); });
}

bool has_own_summary(const fs::path& folder) {
  return read_if_possible(folder / "summary.json",
                          [](const fs::path& file) { return load_json(file).find("format_version").has_value(); });
}

bool is_sweep(const fs::path& folder, const std::optional<SummaryTable>& table) {
  const auto is_swept = [](const SummaryRow& row) { return row.folder.starts_with("runs/"); };
  std::error_code ignored;
  return fs::exists(folder / kSweepWorkFolder, ignored) || (table && std::ranges::any_of(table->rows(), is_swept));
}

/// A user's spec may have the same name, so the copy is known by its layout.
bool has_own_spec(const fs::path& folder) {
  return read_if_possible(folder / "sweep.json", [](const fs::path& file) {
    std::string text = read_file(file, kMaxJsonBytes);
    std::erase(text, '\r');  // Git may add them to a baseline.
    return text == to_text(parse_json(text, file).raw());
  });
}

}  // namespace

bool is_own_file(const fs::path& file, FileKind kind) {
  const std::string head = head_of(file);
  const auto is_there = [&](const std::string& mark) { return fnmatch(mark.c_str(), head.c_str(), FNM_NOESCAPE) == 0; };
  return !head.empty() && std::ranges::any_of(marks_of(kind), is_there);
}

ResultKind result_kind(const fs::path& folder) {
  if (is_sweep(folder, std::nullopt)) return ResultKind::kSweep;
  if (!run_files(folder).empty()) return ResultKind::kRun;
  const auto table = own_table(folder);
  if (!table) return has_own_summary(folder) ? ResultKind::kSummary : ResultKind::kNone;
  if (is_sweep(folder, table)) return ResultKind::kSweep;
  const auto is_kept_alone = [](const SummaryRow& row) { return row.ok() && row.folder.empty(); };
  return std::ranges::all_of(table->rows(), is_kept_alone) ? ResultKind::kSummary : ResultKind::kComparison;
}

FileNames run_files(const fs::path& folder) {
  FileNames names = listed_files(folder / kManifestName, "result_files", kManifestFormatVersion);
  names.merge(kept_inputs(folder, ""));
  return names;
}

FileNames table_files(const fs::path& folder) {
  const auto table = own_table(folder);
  FileNames names;
  if (table) names.insert("summary.csv");
  if (is_sweep(folder, table) && has_own_spec(folder)) names.insert("sweep.json");
  return names;
}

FileNames result_files(const fs::path& folder) {
  FileNames names = table_files(folder);
  const auto add_run = [&](const fs::path& run) {
    add_below(run, run_files(folder / run), names);
    names.merge(kept_inputs(folder, run));
    if (has_own_summary(folder / run)) names.insert(run / "summary.json");
  };
  add_run("");
  if (const auto table = own_table(folder)) {
    for (const SummaryRow& row : table->rows()) {
      if (!row.folder.empty()) add_run(fs::path(row.folder).lexically_normal());
    }
  }
  return names;
}

FileNames plot_files(const fs::path& folder) {
  return listed_files(folder / kPlotListName, "files", kPlotListFormatVersion);
}

void list_as_plots(const fs::path& folder) {
  Json list{{"format_version", kPlotListFormatVersion}, {"files", Json::array()}};
  for (const fs::path& name : files_below(folder)) list["files"].push_back(name.string());
  write_file(folder / kPlotListName, to_text(list));
}

FileNames drawn_files(const fs::path& folder) {
  FileNames names = plot_files(folder);
  if (is_own_file(folder / kReportName, FileKind::kReport)) names.insert(kReportName);
  add_below(kPlotsFolder, plot_files(folder / kPlotsFolder), names);
  return names;
}

FileNames with_drawings(const fs::path& folder, FileNames results) {
  FileNames subfolders;
  for (const fs::path& name : results) subfolders.insert(name.parent_path());
  for (const fs::path& subfolder : subfolders) add_below(subfolder, drawn_files(folder / subfolder), results);
  return results;
}

void add_below(const fs::path& subfolder, const FileNames& names, FileNames& all) {
  for (const fs::path& name : names) all.insert(subfolder / name);
}

FileNames files_below(const fs::path& folder) {
  FileNames names;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) names.insert(entry.path().lexically_relative(folder));
  }
  return names;
}

}  // namespace egret
