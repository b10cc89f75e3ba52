#include <algorithm>

#include "sim/cli/command.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

struct AnalyzeOptions {
  std::vector<std::string> sources;
  std::vector<std::string> flags;
  bool json = false;
  double timeout = 120;
};

int run_analyzer(const AnalyzeOptions& options) {
  const std::filesystem::path analyzer = analyzer_path();
  // CLI11 drops the `--` and hands what follows it to the first positional option.
  const auto first_flag =
      std::ranges::find_if(options.sources, [](const std::string& word) { return word.starts_with('-'); });
  if (first_flag == options.sources.begin()) throw InputError("give at least one source before --; see --help");
  std::vector<std::string> command{analyzer.string(), options.json ? "json" : "text",
                                   fmt::format("{}", options.timeout)};
  std::transform(options.sources.begin(), first_flag, std::back_inserter(command), find_input);
  command.emplace_back("--");
  command.insert(command.end(), first_flag, options.sources.end());
  command.insert(command.end(), options.flags.begin(), options.flags.end());
  const int status = run_program(command);
  if (status > kExitUnfinished) throw SimulationError("the analyzer stopped unexpectedly, with status {}", status);
  return status;
}

void define_analyze(CLI::App& command, AnalyzeOptions& options) {
  command.add_option("sources", options.sources, "The C, C++ or CUDA files of one program, or a compile_commands.json")
      ->required();
  command.add_option("compiler-flags", options.flags, "After --, as for Clang: -I, -D, -std=");
  command.add_flag("--json", options.json, "Print the program description, which a workload can use");
  add_number(command, "--timeout", options.timeout, "Give up after this long, by the wall clock (default: 120)", 1e-3,
             1e9)
      ->type_name("SECONDS");
}

const bool kAnalyzeRegistered = register_command(
    {.name = "analyze",
     .summary = "Find a program's independent loops, subprograms and characteristics from its source",
     .examples = {"egret analyze programs/stencil.c", "egret analyze solver.c grid.c --json -- -DN=4096",
                  "egret analyze build/compile_commands.json"},
     .define = with_flags(define_analyze, run_analyzer)});

}  // namespace
}  // namespace egret
