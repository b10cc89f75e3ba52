#include "sim/cli/program.hpp"

#include <csignal>
#include <cstdlib>
#include <map>

#include "models/core/containers.hpp"
#include "models/core/file.hpp"
#include "sim/cli/command.hpp"
#include "sim/run/transaction.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

std::map<std::string, Command>& registered_commands() {
  static std::map<std::string, Command> commands;
  return commands;
}

std::string examples_text(const std::vector<std::string>& examples) {
  std::string text = "Examples:";
  for (const std::string& example : examples) text += "\n  " + example;
  return text;
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Egret replays a workload on a simulated cluster and compares scheduling policies.", "egret");
  app.set_version_flag("--version", fmt::format("egret {}", egret_version()));
  app.require_subcommand(0, 1);
  app.footer(examples_text(
      {"egret compare --workload demo.swf --policies fcfs,easy,neuro-fuzzy --out comparison", "egret run --help"}));
  std::map<std::string, Action> actions;
  for (const auto& [name, command] : registered_commands()) {
    actions[name] = command.define(*app.add_subcommand(name, command.summary)->footer(examples_text(command.examples)));
  }
  if (argc > 1 && argv[1][0] != '-') index_of_name("command", argv[1], keys_of(actions));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return kExitBadInput;
  }
  return actions.at(app.get_subcommands().front()->get_name())();
}

}  // namespace

bool register_command(Command command) {
  const std::string name = command.name;
  return registered_commands().emplace(name, std::move(command)).second;
}

int run_command_line(int argc, char** argv, const char* data_directory) {
  if (data_directory != nullptr) setenv("EGRET_DATA", data_directory, /*overwrite=*/0);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, as a full disk does.
  // A command may write in several steps, as a model and then its plots. An error in one undoes those before it.
  Transaction changes;
  int status = kExitUnfinished;
  try {
    const int answer = parse_and_run(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw SimulationError("cannot write to standard output");
    changes.keep();
    return answer;
  } catch (const std::exception& error) {
    if (dynamic_cast<const InputError*>(&error) != nullptr) status = kExitBadInput;
    // Unlike fmt::print, this does not throw if standard error is on the full disk too.
    if (dynamic_cast<const ReportedWriteError*>(&error) == nullptr) std::fprintf(stderr, "egret: %s\n", error.what());
  }
  if (changes.holds_earlier_files()) std::fputs("egret: so the earlier result is put back\n", stderr);
  return status;
}

}  // namespace egret
