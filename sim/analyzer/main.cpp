// egret-analyze json|text SECONDS SOURCE... -- COMPILER_FLAGS, as `egret analyze` runs it.

#include <llvm/Support/thread.h>

#include <algorithm>
#include <boost/thread/synchronized_value.hpp>
#include <cstdio>
#include <filesystem>
#include <future>
#include <mutex>

#include "models/core/error.hpp"
#include "sim/analyzer/clang/frontend.hpp"
#include "sim/analyzer/description/description.hpp"

namespace egret::analyzer {
namespace {

/// What the analysis is doing, for the thread that watches it.
using Status = boost::synchronized_value<std::string, std::mutex>;

std::string analyze_sources(const std::vector<std::string>& arguments, Status& status) {
  const auto flags = std::ranges::find(arguments, "--");
  Sources sources{{}, std::nullopt, {flags + 1, arguments.end()}};
  for (auto file = arguments.begin() + 2; file != flags; ++file) {
    if (!file->ends_with(".json")) {
      sources.files.push_back(*file);
    } else if (std::exchange(sources.database, *file)) {
      throw InputError("{}: give only one compilation database", *file);
    }
  }
  const Module module = read_sources(sources);
  const Analysis analysis = analyze(module, [&](const Function& function, std::size_t judged) {
    status =
        fmt::format("{} of {} loops judged, now those below {}", judged, module.loops.size(), quote(function.name));
  });
  status = "describing the program";
  const std::filesystem::path named = module.main ? module.functions[*module.main].file : arguments[2];
  const Description description = describe(module, analysis, named.stem().string());
  return (arguments[0] == "json" ? json_report : text_report)(module, analysis, description);
}

int print_analysis(std::future<std::string>& analysis) {
  try {
    fmt::print("{}", analysis.get());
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

/// Waits for the analysis and says how far it is. At the time limit it ends the process, since Clang cannot be stopped.
void watch(const std::future<std::string>& analysis, Status& status, double seconds) {
  constexpr double kSecondsBetweenReports = 5;
  for (double waited = 0; waited < seconds;) {
    if (waited > 0) fmt::print(stderr, "egret: after {} s: {}\n", waited, status.get());
    const double step = std::min(kSecondsBetweenReports, seconds - waited);
    if (analysis.wait_for(std::chrono::duration<double>(step)) == std::future_status::ready) return;
    waited += step;
  }
  fmt::print(stderr, "egret: the analysis passed its limit of {} s ({}); raise --timeout, or give fewer sources\n",
             seconds, status.get());
  std::_Exit(3);
}

}  // namespace
}  // namespace egret::analyzer

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (const auto flags = std::ranges::find(arguments, "--");
      flags == arguments.end() || flags - arguments.begin() < 3) {
    std::fputs("egret: run this through `egret analyze`\n", stderr);
    return 2;
  }
  egret::analyzer::Status status(std::string("reading the sources"));
  std::packaged_task<std::string()> task([&] { return egret::analyzer::analyze_sources(arguments, status); });
  std::future<std::string> analysis = task.get_future();
  // Trees are walked by recursion, and generated sources hold expressions of many thousands of terms.
  constexpr std::optional<unsigned> kStackBytes = 1U << 30;
  llvm::thread worker(kStackBytes, [&] { task(); });
  egret::analyzer::watch(analysis, status, std::strtod(arguments[1].c_str(), nullptr));
  worker.join();
  return egret::analyzer::print_analysis(analysis);
}
