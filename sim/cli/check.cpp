#include "sim/study/check/check.hpp"
#include "models/core/file.hpp"
#include "sim/cli/command.hpp"
#include "sim/run/result_folder.hpp"

namespace egret {
namespace {

struct CheckFlags {
  std::string baseline;
  std::string result;
  std::string tolerances_file;
  CheckOptions options;
  std::filesystem::path junit;
  bool accept = false;
  bool summary_only = false;
};

int check_result(CheckFlags& flags) {
  if (flags.accept) {
    accept_baseline(flags.baseline, flags.result, flags.summary_only);
    fmt::print("{} is now the baseline in {}\n", flags.result, flags.baseline);
    return kExitDone;
  }
  if (!flags.tolerances_file.empty()) flags.options.tolerances_file = flags.tolerances_file;
  std::optional<SingleFile> junit;
  if (!flags.junit.empty()) junit.emplace(flags.junit, FileKind::kJunit);
  const CheckResult result = check(flags.baseline, flags.result, flags.options);
  fmt::print("{}", check_text(result));
  if (junit) {
    write_file(junit->path(), junit_xml(result));
    junit->commit();
  }
  return result.failed() ? kExitRegression : kExitDone;
}

void define_check(CLI::App& command, CheckFlags& flags) {
  add_option(command, "baseline", "DIR", flags.baseline, "The results to keep to")->required();
  add_option(command, "result", "DIR", flags.result, "The results to check")->required();
  add_repeated(command, "--tolerance", "RULE", flags.options.tolerances,
               "METRIC=2.5%, METRIC=60 or METRIC=ignore; * is a wildcard");
  add_option(command, "--tolerances", "FILE", flags.tolerances_file,
             "The same as JSON (default: the baseline's tolerances.json)");
  command.add_flag("--exact", flags.options.exact, "Fail on a change for the better, too");
  command.add_flag("--means", flags.options.means, "Judge means over seeds and windows, and allow for their noise");
  add_repeated(command, "--pair", "OLD=NEW", flags.options.pairs,
               "Check the result's policy NEW against the baseline's OLD");
  add_option(command, "--junit", "FILE", flags.junit, "Write JUnit XML");
  auto* const accept = command.add_flag("--accept", flags.accept, "Make the result the new baseline");
  command.add_flag("--summary-only", flags.summary_only, "Keep no per-job files in it")->needs(accept);
}

const bool kCheckRegistered = register_command(
    {.name = "check",
     .summary = "Fail if a run, a comparison or a sweep is worse than its baseline",
     .examples = {"egret check baseline result --accept",
                  "egret check baseline result --tolerance '*=2%' --tolerance mean_wait=60 --junit check.xml"},
     .define = with_flags(define_check, check_result)});

}  // namespace
}  // namespace egret
