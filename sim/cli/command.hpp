#pragma once

// What the commands share.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "models/core/error.hpp"
#include "sim/study/sweep/sweep.hpp"
#include "sim/world/run_spec.hpp"

namespace egret {

inline constexpr int kExitDone = 0;
inline constexpr int kExitRegression = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitUnfinished = 3;

/// Runs a command whose options have been parsed, and returns the exit status.
using Action = std::function<int()>;

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  /// Adds the command's options, and returns what to do with them.
  std::function<Action(CLI::App&)> define;
};

/// Each command's file calls this once, to initialize a constant at namespace scope.
bool register_command(Command command);

/// A Command::define from a function that binds the options to a Flags, and one that acts on it.
template <class Flags>
auto with_flags(void (*add_options)(CLI::App&, Flags&), auto act) {
  return [=](CLI::App& command) -> Action {
    const auto flags = std::make_shared<Flags>();
    add_options(command, *flags);
    return [=] { return act(*flags); };
  };
}

/// --help shows its value as `shown`, such as FILE.
CLI::Option* add_option(CLI::App& command, const char* name, const char* shown, auto& value, const char* help) {
  return command.add_option(name, value, help)->type_name(shown);
}

/// Takes one value each time that it is given.
CLI::Option* add_repeated(CLI::App& command, const char* name, const char* shown, auto& values, const char* help) {
  return add_option(command, name, shown, values, help)->allow_extra_args(false);
}

/// The largest that a manifest's JSON holds exactly.
inline constexpr double kLargestSeed = 0x1p53;

/// By itself CLI11 reads "010" as octal, and its Range lets "nan" through.
CLI::Option* add_number(CLI::App& command, const char* name, auto& value, const char* help, double min, double max) {
  const auto rewrite = [=](std::string& text) {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    const bool is_in_range = number >= min && number <= max;
    if (text.empty() || *end != 0 || !is_in_range)
      return fmt::format("expected {} to {}, found {}", min, max, quote(text));
    text = fmt::format("{}", number);
    return std::string();
  };
  return add_option(command, name, "N", value, help)->transform(CLI::Validator(rewrite, ""));
}

/// The flags that `run`, `compare` and `train` share: --workload, --platform, --placement, --set and --seed.
class RunOptions {
 public:
  /// The object must outlive the parsing.
  void add_to(CLI::App& command);
  /// Checked, with the names of bundled files resolved. The policy is the default one.
  RunSpec spec() const;
  /// The same where --workload may be left out.
  RunSpec spec_without_workload() const;

 private:
  RunSpec spec_;
  std::string platform_;
  std::vector<std::string> assignments_;
};

/// Names on standard error each setting that nothing has read.
void report_unread(const Settings& settings);

/// A bar with the time left, on standard error when that is a terminal. It is wiped when the listener goes.
ProgressListener progress_bar(std::string label);

void add_workers_option(CLI::App& command, int& workers);

/// Runs what the folder lacks of a sweep, with a progress bar. Returns the exit status.
int sweep_here(const Sweep& sweep, const std::string& out, const SweepLimits& limits);

/// Says which runs did not finish. Returns the exit status.
int report_failures(const SummaryTable& table, std::string_view sequel = "summary.csv has each reason");

/// Refuses a folder in which another's file has the report's name, before the runs are made.
void claim_report(const std::string& folder);

/// Writes report.html and says where it is, or why there is none. Returns the exit status.
int write_report(const std::string& folder, std::vector<std::string> options);

}  // namespace egret
