#include "sim/workload/formats.hpp"

#include <algorithm>
#include <array>

#include "sim/text/cells.hpp"
#include "sim/workload/swf/swf_line.hpp"

namespace egret {
namespace {

constexpr std::size_t kLinesToTell = 40;

/// How many of a line's words are numbers, and how many are not.
std::pair<int, int> count_words(std::string_view line) {
  std::pair<int, int> counts;
  for (std::size_t begin = 0, end = 0; end < line.size(); begin = end + 1) {
    end = line.find_first_of(" \t,;\"\xc2\xa0", begin);
    const std::string_view word = line.substr(begin, end - begin);
    if (!word.empty()) ++(parse_number(word) ? counts.first : counts.second);
  }
  return counts;
}

}  // namespace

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
