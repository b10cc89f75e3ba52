// egret-analyze json|text SOURCE... -- COMPILER_FLAGS, as `egret analyze` runs it.

#include <llvm/Support/thread.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "models/core/error.hpp"
#include "sim/analyzer/clang/frontend.hpp"
#include "sim/analyzer/description/report.hpp"

namespace egret::analyzer {
namespace {

std::string analyze_sources(const std::vector<std::string>& arguments) {
  const auto flags = std::ranges::find(arguments, "--");
  if (flags == arguments.end() || flags - arguments.begin() < 2) throw InputError("run this through `egret analyze`");
  Sources sources{{}, std::nullopt, {flags + 1, arguments.end()}};
  for (auto file = arguments.begin() + 1; file != flags; ++file) {
    if (!file->ends_with(".json")) {
      sources.files.push_back(*file);
    } else if (std::exchange(sources.database, *file)) {
      throw InputError("{}: give only one compilation database", *file);
    }
  }
  const Module module = read_sources(sources);
  const Analysis analysis = analyze(module);
  const std::filesystem::path named = module.main ? module.functions[*module.main].file : arguments[1];
  const Description description = describe(module, analysis, named.stem().string());
  return (arguments[0] == "json" ? json_report : text_report)(module, analysis, description);
}

int run(const std::vector<std::string>& arguments) {
  try {
    fmt::print("{}", analyze_sources(arguments));
    if (std::fflush(stdout) != 0) throw SimulationError("cannot write the analysis");
    return 0;
  } catch (const InputError& error) {
    fmt::print(stderr, "egret: {}\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "egret: {}\n", error.what());
    return 3;
  }
}

}  // namespace
}  // namespace egret::analyzer

int main(int argc, char** argv) {
  // Trees are walked by recursion, and generated sources hold expressions of many thousands of terms.
  constexpr std::optional<unsigned> kStackBytes = 1U << 30;
  int status = 0;
  llvm::thread(kStackBytes, [&] { status = egret::analyzer::run({argv + 1, argv + argc}); }).join();
  return status;
}
