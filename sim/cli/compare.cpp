#include "sim/cli/command.hpp"
#include "sim/run/variant.hpp"

namespace egret {
namespace {

struct CompareFlags {
  RunOptions shared;
  std::vector<std::string> policies{"fcfs", "easy", "conservative", "fuzzy", "neuro-fuzzy"};
  int workers = available_cores();
  bool no_report = false;
  std::string out;
};

int compare_policies(const CompareFlags& flags) {
  if (!flags.no_report) claim_report(flags.out);
  std::vector<std::string> policies;
  for (const std::string& list : flags.policies)
    std::ranges::move(Variant::split_list(list), std::back_inserter(policies));
  if (policies.empty()) throw InputError("--policies: name at least one");
  const Comparison comparison =
      compare(flags.shared.spec(), policies, flags.out, flags.workers, progress_bar("compare"));
  for (const std::string& notice : comparison.notices) fmt::print(stderr, "egret: {}\n", notice);
  const bool has_results = std::ranges::any_of(comparison.table.rows(), &SummaryRow::ok);
  if (has_results) fmt::print("{}\n", comparison_text(comparison.table));
  if (!comparison.is_written)
    return report_failures(comparison.table,
                           fmt::format("so none is kept, and the earlier result stays in {}", flags.out));
  if (!has_results) return report_failures(comparison.table);
  const int status = flags.no_report ? kExitDone : write_report(flags.out, {});
  fmt::print("Results are in {}\n", flags.out);
  return std::max(status, report_failures(comparison.table));
}

void define_compare(CLI::App& command, CompareFlags& flags) {
  flags.shared.add_to(command);
  add_option(command, "--policies,--policy", "A,B,C", flags.policies,
             "Policies, each with any :KEY=VALUE of its own (default: fcfs,easy,conservative,fuzzy,neuro-fuzzy)");
  add_workers_option(command, flags.workers);
  command.add_flag("--no-report", flags.no_report, "Leave out report.html");
  add_option(command, "--out", "DIR", flags.out, "Folder for the results")->required();
}

const bool kCompareRegistered = register_command(
    {.name = "compare",
     .summary = "Replay a workload under several policies, for a table and a report",
     .examples = {"egret compare --workload demo.swf --policies fcfs,easy,neuro-fuzzy --out comparison",
                  "egret compare --workload demo.swf --platform heterogeneous.json --placement gradient --out mixed",
                  "egret compare --workload demo.swf --policies easy,easy:policy.predictor=oracle --out estimates"},
     .define = with_flags(define_compare, compare_policies)});

}  // namespace
}  // namespace egret
