#include "sim/workload/load.hpp"

#include <iostream>

#include "models/core/file.hpp"
#include "sim/text/cells.hpp"
#include "sim/workload/batsim/batsim.hpp"
#include "sim/workload/formats.hpp"
#include "sim/workload/programs/load.hpp"
#include "sim/workload/table/mapping.hpp"

namespace egret {
namespace {

/// "kth-sp2" for "logs/kth-sp2.swf.gz".
std::string workload_name(std::filesystem::path file) {
  if (file.extension() == ".gz" || file.extension() == ".bz2" || file.extension() == ".xz") file = file.stem();
  return file.stem().string();
}

Workload read_json_workload(TextInput& input, const Settings& settings) {
  const JsonDocument document = JsonDocument::parse(input.rest(JsonDocument::kMaxBytes), input.name());
  const JsonField root = document.root();
  if (describes_programs(root)) {
    Workload workload = read_programs(root, input.name());
    workload.format = "programs";
    return workload;
  }
  if (root.find("classes")) root.fail("this is a platform, not a workload; give it to --platform");
  if (root.find("jobs") && !root.find("profiles") && root.find("meta"))
    return read_sacct_json(root, input.name(), settings);
  if (root.find("columns"))
    root.fail("this is a mapping; give it to --set workload.mapping=FILE, and the table to --workload");
  if (!root.find("jobs"))
    root.fail("expected Batsim's 'jobs' and 'profiles', or 'programs', 'subprograms' or 'workflow'");
  return read_batsim(root, input.name(), settings);
}

std::string_view past_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

Workload read_any_format(TextInput& input, const Settings& settings) {
  if (const auto mapping = settings.find(kTableMapping)) {
    const JsonDocument document = JsonDocument::load(*mapping);
    return read_mapped_table(input, read_mapping(document.root()), settings);
  }
  const std::string_view start = past_blanks(input.peek());
  if (start.starts_with('<')) throw InputError("{}: this is XML or HTML, not a workload; check the file", input.name());
  if (start.starts_with('{') || start.starts_with("//") || start.starts_with("/*"))
    return read_json_workload(input, settings);
  if (looks_like_pbs(start)) return read_pbs(input, settings);
  if (looks_like_sacct(start)) return read_sacct(input, settings);
  if (looks_like_swf(start)) return read_swf(input, settings);
  if (settings.peek(kSacctColumns.name())) return read_sacct(input, settings);
  if (const auto kind = other_kind_of_text(start)) throw InputError("{}: this seems to be {}", input.name(), *kind);
  if (const auto header = TableRows::find_header(input.peek()))
    throw UnmappedTable(input.name(), propose_mapping(input, *header));
  if (has_row_of_numbers(start)) return read_swf(input, settings);
  auto line = input.next_line();
  while (line && trimmed(*line).empty()) line = input.next_line();
  throw InputError(
      "{}: this is none of SWF, sacct's output, a PBS log, JSON or a table with a header: it begins {}; for a table "
      "without a header, set {}",
      input.name(), quote(line.value_or("")), kSacctColumns.name());
}

}  // namespace

std::ifstream open_workload(const std::filesystem::path& file) {
  if (std::error_code ignored; file.string().ends_with(".swf.gz") && !exists(file, ignored)) {
    throw InputError("{}: cannot open it (no such file); check the path, or get the log with 'egret fetch {}'",
                     file.string(), file.stem().stem().string());
  }
  return open_input(file);
}

Workload read_workload(const std::string& file, const Settings& settings) {
  const bool is_piped = file == "-";
  std::ifstream opened = is_piped ? std::ifstream() : open_workload(file);
  TextInput input(is_piped ? std::cin : opened, is_piped ? "standard input" : file);
  Workload workload = read_any_format(input, settings);
  workload.name = is_piped ? "stdin" : workload_name(file);
  return workload;
}

}  // namespace egret
