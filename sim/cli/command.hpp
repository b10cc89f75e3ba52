#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>
#include <string>
#include <vector>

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

}  // namespace egret
