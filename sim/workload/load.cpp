#include "sim/workload/load.hpp"

#include <algorithm>
#include <array>
#include <iostream>

#include "models/core/file.hpp"
#include "sim/text/cells.hpp"
#include "sim/workload/batsim/batsim.hpp"
#include "sim/workload/formats.hpp"
#include "sim/workload/programs/library.hpp"
#include "sim/workload/programs/load.hpp"
#include "sim/workload/swf/swf_line.hpp"
#include "sim/workload/table/mapping.hpp"

namespace egret {
namespace {

const Parameter<std::string> kTableMapping(
    {.name = "workload.mapping",
     .help = "JSON file that maps a table's columns and units to Egret's. 'egret inspect TABLE' proposes one.",
     .is_file = true});

/// "kth-sp2" for "logs/kth-sp2.swf.gz".
std::string workload_name(std::filesystem::path file) {
  if (file.extension() == ".gz" || file.extension() == ".bz2" || file.extension() == ".xz") file = file.stem();
  return file.stem().string();
}

Workload read_json_workload(TextInput& input, const Settings& settings, std::string_view cluster) {
  const JsonField root =
      is_source(input.name()) ? load_description(input.name()) : parse_json(input.rest(kMaxJsonBytes), input.name());
  if (describes_programs(root)) {
    Workload workload = read_programs(root, input.name());
    workload.format = "programs";
    return workload;
  }
  if (root.find("classes")) root.fail("this is a platform, not a workload; give it to --platform");
  if (root.find("jobs") && !root.find("profiles") && root.find("meta"))
    return read_sacct_json(root, input.name(), settings, cluster);
  if (root.find("columns"))
    root.fail("this is a mapping; give it to --set workload.mapping=FILE, and the table to --workload");
  if (!root.find("jobs"))
    root.fail("expected Batsim's 'jobs' and 'profiles', or 'programs', 'subprograms' or 'workflow'");
  return read_batsim(root, input.name(), settings);
}

Workload read_any_format(TextInput& input, const Settings& settings, std::string_view cluster) {
  if (is_source(input.name())) return read_json_workload(input, settings, cluster);
  if (const auto mapping = settings.find(kTableMapping)) {
    return read_mapped_table(input, read_mapping(load_json(*mapping)), settings, cluster);
  }
  std::string_view start = input.peek();
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  if (start.starts_with('<')) throw InputError("{}: this is XML or HTML, not a workload; check the file", input.name());
  if (start.starts_with('{') || start.starts_with("//") || start.starts_with("/*"))
    return read_json_workload(input, settings, cluster);
  if (looks_like_pbs(start)) return read_pbs(input, settings);
  if (looks_like_sacct(start)) return read_sacct(input, settings, cluster);
  if (looks_like_swf(start)) return read_swf(input, settings);
  if (settings.peek(kSacctColumns.name())) return read_sacct(input, settings, cluster);
  if (const auto kind = other_kind_of_text(start)) throw InputError("{}: this seems to be {}", input.name(), *kind);
  if (const auto header = TableRows::find_header(input.peek()))
    throw UnmappedTable(input.name(), propose_mapping(input, *header));
  if (has_row_of_numbers(start)) return read_swf(input, settings);
  auto line = input.next_line();
  while (line && trimmed(*line).empty()) line = input.next_line();
  throw InputError(
      "{}: this is none of SWF, sacct's output, a PBS log, JSON or a table with a header: it begins {}; for a table "
      "without a header, set {}, and for an unusual separator workload.delimiter too",
      input.name(), quote(line.value_or("")), kSacctColumns.name());
}

constexpr std::size_t kLinesToTell = 40;

/// How many of a line's words are numbers, and how many are not.
std::pair<int, int> count_words(std::string_view line) {
  std::pair<int, int> counts;
  for (const std::string_view word : split_words(line, " \t,;\"\xc2\xa0"))
    ++(parse_number(word) ? counts.first : counts.second);
  return counts;
}

}  // namespace

std::ifstream open_workload(const std::filesystem::path& file) {
  if (std::error_code ignored; file.string().ends_with(".swf.gz") && !exists(file, ignored)) {
    throw InputError("{}: cannot open it (no such file); check the path, or get the log with 'egret fetch {}'",
                     file.string(), file.stem().stem().string());
  }
  return open_input(file);
}

Workload read_workload(const std::string& file, const Settings& settings, std::string_view cluster) {
  const bool is_piped = file == "-";
  std::ifstream opened = is_piped ? std::ifstream() : open_workload(file);
  TextInput input(is_piped ? std::cin : opened, is_piped ? "standard input" : file);
  Workload workload = read_any_format(input, settings, cluster);
  workload.name = is_piped ? "stdin" : workload_name(file);
  return workload;
}

std::optional<std::string_view> other_kind_of_text(std::string_view start) {
  struct Kind {
    std::string_view mark;  ///< Of which a line has it near its start.
    std::string_view advice;
  };
  constexpr std::size_t kStartOfLine = 60;
  constexpr std::string_view kPlatform = "a description of Slurm's nodes; give it to --platform";
  constexpr std::array<Kind, 13> kKinds{
      {{"NodeName=", kPlatform},
       {"PartitionName=", kPlatform},
       {"ClusterName=", kPlatform},
       {"SlurmctldHost=", kPlatform},
       {"ReservationName=", "a list of Slurm's reservations; give it to --set site.reservations=FILE"},
       {"Parent - '", "a dump of Slurm's accounts; give it to --set site.associations=FILE"},
       {"Name|Priority|", "a list of Slurm's QOS; give it to --set site.qos=FILE"},
       {"JOBID PARTITION", "the output of squeue, which has no finished jobs; export them with sacct"},
       {"] sched: ", "slurmctld's log; export the jobs with sacct"},
       {"JobId=", "the output of scontrol or Slurm's completion log; export the jobs with sacct"},
       {"Job Id: ", "the output of qstat; use the accounting log in PBS's server_priv/accounting"},
       {"\"JOB_FINISH\"", "LSF's accounting log; make a CSV of it, and describe that with workload.mapping"},
       {"# DO NOT MODIFY THIS FILE MANUALLY",
        "Grid Engine's accounting; make a CSV of it, and describe that with workload.mapping"}}};
  for (const std::string_view line : first_lines(start, 10 * kLinesToTell)) {
    for (const auto& [mark, advice] : kKinds) {
      if (line.substr(0, kStartOfLine).find(mark) != std::string_view::npos) return advice;
    }
  }
  return std::nullopt;
}

bool looks_like_swf(std::string_view start) {
  return std::ranges::any_of(first_lines(start, kLinesToTell), [](std::string_view line) {
    line = trimmed(line);
    const auto [numbers, others] = count_words(line.substr(0, line.find(" ;")));
    const bool is_comment = (line.starts_with(';') || line.starts_with("\";")) && std::ranges::count(line, ';') < 3;
    // Logs add a few columns of their own. A table that is far wider, or has much text, is something else.
    return is_comment || (numbers >= SwfLine::kFieldCount - 1 && numbers <= 2 * SwfLine::kFieldCount && others <= 3);
  });
}

bool has_row_of_numbers(std::string_view start) {
  const std::vector<std::string_view> lines = first_lines(start, kLinesToTell);
  return std::ranges::all_of(lines, [](auto line) { return is_empty_row(line) || line.starts_with('#'); }) ||
         std::ranges::any_of(lines, [](std::string_view line) {
           const auto [numbers, others] = count_words(line);
           return numbers > 2 * others;
         });
}

}  // namespace egret
