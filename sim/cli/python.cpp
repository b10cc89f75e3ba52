#include "sim/cli/command.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

Action define_python(CLI::App& command) {
  command.prefix_command();
  return [&command] {
    std::vector<std::string> words = python_command();
    for (const std::string& word : command.remaining()) words.push_back(word);
    return run_program(words);
  };
}

const bool kPythonRegistered = register_command({.name = "python",
                                                 .summary = "Run Python with the package egret at hand",
                                                 .examples = {"egret python study.py", "egret python"},
                                                 .define = define_python});

}  // namespace
}  // namespace egret
