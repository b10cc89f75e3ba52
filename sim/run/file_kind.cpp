#include "sim/run/file_kind.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace egret {
namespace {

constexpr std::uintmax_t kTextHeadBytes = 1 << 14;
constexpr std::uintmax_t kPdfHeadBytes = 1 << 26;  // A PDF names its creator at its end.

/// How a file begins, with spaces for its zero bytes. Empty unless it is a plain file.
std::string head_of(const std::filesystem::path& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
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

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

/// Shell patterns.
const std::vector<std::string>& marks_of(FileKind kind) {
  static const std::map<FileKind, std::vector<std::string>> marks{
      {FileKind::kAny, {"*"}},
      {FileKind::kReport, {"<!DOCTYPE html>*<title>* · Egret</title>*"}},
      {FileKind::kPicture, {"*Egret, with Matplotlib*"}},
      // Ten inches wide, at 150 dots an inch.
      {FileKind::kPlot,
       {"\x89PNG*IHDR  \x05\xdc*Matplotlib*", "<?xml*width=\"720pt\"*Matplotlib*",
        "%PDF*/MediaBox ? 0 0 720 *Matplotlib*"}},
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

}  // namespace

bool is_own_file(const std::filesystem::path& file, FileKind kind) {
  const std::string head = head_of(file);
  return !head.empty() &&
         std::ranges::any_of(marks_of(kind), [&](const std::string& mark) { return glob_matches(mark, head); });
}

bool is_unlisted_plot(const std::filesystem::path& file) {
  // These describe version 0.1, so a new plot or table needs no entry.
  constexpr std::array kCharts{"gantt",    "gradient-hunt", "gradient-surface",   "heat-map",
                               "lines",    "means",         "messages-and-delay", "policies",
                               "slowdown", "timeline",      "programs-trade-off", "tiered-form-[0-9]",
                               "trade-off"};
  static const std::map<std::string, std::string> table_beginnings{
      {"comparisons", "*pairs*difference*verdict*"},
      {"gradient", "run[, ]*messages a job*"},
      {"gradient-messages", "run[!a-z]*"},
      {"machine", "Node class*Cores per node*"},
      {"means", "*[, ]runs[, ]*mean*"},
      {"metrics", "Metric[, ]*area*weighted*response*"},
      {"policies", "Policy[, ]*Mean bounded slowdown*"},
      {"program-characteristics", "program[, ]*height*width*"},
      {"programs", "run[, ]*mean turnaround*"},
      {"unfinished", "*[, ]status[, ]*reason*"}};
  static const std::map<std::string, std::string> table_formats{
      {".csv", ""}, {".md", "| "}, {".tex", "\\begin{tabular}*\\toprule\n"}};

  const std::string name = file.stem();
  const std::string extension = file.extension();
  if (extension == ".png" || extension == ".svg" || extension == ".pdf") {
    return std::ranges::any_of(kCharts, [&](const char* chart) { return glob_matches(chart, name); }) &&
           is_own_file(file, FileKind::kPlot);
  }
  return table_formats.contains(extension) && table_beginnings.contains(name) &&
         glob_matches(table_formats.at(extension) + table_beginnings.at(name), head_of(file));
}

}  // namespace egret
