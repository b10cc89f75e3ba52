#include "sim/system/installation.hpp"

#include <pwd.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "models/core/containers.hpp"
#include "models/core/file.hpp"
#include "sim/system/interruption.hpp"

namespace egret {
namespace {

std::filesystem::path kernels_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

/// As packaging/launcher does it. The kernel then takes the loader for the program.
bool is_started_by_loader() { return kernels_program().filename() == "ld.so"; }

int run_with(const std::vector<std::string>& command, const posix_spawn_file_actions_t* actions) {
  const std::vector<char*> argv = argv_of(command);
  std::fflush(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[0], actions, nullptr, argv.data(), environ)) {
    throw InputError("cannot run {} ({}); install it", quote(command[0]), std::strerror(error));
  }
  const OnInterruption stop(child, SIGTERM);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

std::string_view egret_version() { return EGRET_VERSION; }

std::filesystem::path program_path() {
  return is_started_by_loader() ? std::filesystem::absolute(program_invocation_name) : kernels_program();
}

std::filesystem::path launcher_path() {
  return is_started_by_loader() ? program_path().parent_path().parent_path() / "bin/egret" : program_path();
}

std::filesystem::path data_directory() {
  if (const char* folder = std::getenv("EGRET_DATA")) return folder;
  return program_path().parent_path().parent_path() / "share/egret";
}

std::filesystem::path log_cache() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != 0) return std::filesystem::path(cache) / "egret/logs";
  const char* home = std::getenv("HOME");
  if (const passwd* user = home == nullptr ? getpwuid(getuid()) : nullptr) home = user->pw_dir;
  return std::filesystem::path(home != nullptr ? home : "/") / ".cache/egret/logs";
}

std::optional<std::filesystem::path> find_bundled(const std::string& name) {
  const auto data = data_directory();
  for (const auto& folder : {data / "platforms", data / "workloads", data / "presets", data / "results", log_cache()}) {
    for (const char* extension : {"", ".json", ".swf", ".xml", ".swf.gz"}) {
      auto bundled = folder / (name + extension);
      if (std::error_code ignored; std::filesystem::is_regular_file(bundled, ignored)) return bundled;
    }
  }
  return std::nullopt;
}

std::string find_input(const std::string& name) {
  // A folder does not hide a bundled file: `--out demo` is a natural place for the results of `--workload demo`.
  std::error_code ignored;
  if (std::filesystem::exists(name, ignored) && !std::filesystem::is_directory(name, ignored)) return name;
  return find_bundled(name).value_or(name);
}

std::vector<char*> argv_of(const std::vector<std::string>& command) {
  auto argv = map_to_vector(command, [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  argv.push_back(nullptr);
  return argv;
}

int run_program(const std::vector<std::string>& command) { return run_with(command, nullptr); }

std::filesystem::path analyzer_path() {
  const std::filesystem::path analyzer = program_path().parent_path() / "egret-analyze";
  if (std::filesystem::exists(analyzer)) return analyzer;
  throw InputError(
      "the analyzer was not built: install libclang-19-dev, libclang-cpp19-dev, llvm-19-dev, libisl-dev and "
      "libgmp-dev, and build again with -DEGRET_ANALYZER=ON");
}

std::string describe_source(const std::filesystem::path& file) {
  const std::array streams{STDOUT_FILENO, STDERR_FILENO};
  const std::array files{memfd_create("output", 0), memfd_create("errors", 0)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const std::size_t index : {0, 1}) posix_spawn_file_actions_adddup2(&actions, files[index], streams[index]);
  const int status = run_with({analyzer_path(), "json", "120", std::filesystem::absolute(file), "--"}, &actions);
  posix_spawn_file_actions_destroy(&actions);
  std::string text = read_file(fmt::format("/proc/self/fd/{}", files[status == 0 ? 0 : 1]), std::size_t{1} << 30);
  for (const int own : files) close(own);
  if (status == 0) return text;
  const std::size_t line = text.rfind("egret: ");
  text = line == std::string::npos ? "the analyzer stopped unexpectedly" : text.substr(line + std::strlen("egret: "));
  throw InputError("{}; to give flags or more sources, use egret analyze --json, and run what it prints",
                   text.substr(0, text.find('\n')));
}

std::vector<std::string> python_command() {
  std::string path = data_directory() / "python";
  if (const char* own = std::getenv("PYTHONPATH"); own != nullptr && *own != 0) path += std::string(":") + own;
  const char* chosen = std::getenv("EGRET_PYTHON");
  if (chosen != nullptr && *chosen == 0) {
    throw InputError(
        "this needs Python: set EGRET_PYTHON to one of 3.11 or later with matplotlib, pandas, SciPy, Jinja2 and cmaes");
  }
  return {"env", "PYTHONPATH=" + path, "EGRET_PROGRAM=" + launcher_path().string(),
          chosen != nullptr ? chosen : EGRET_PYTHON_EXECUTABLE};
}

int run_python(const std::string& module, const std::vector<std::string>& arguments) {
  if (!std::filesystem::exists(data_directory() / "python/egret")) {
    throw InputError(
        "this needs Egret's Python side: install python3-matplotlib, python3-pandas, python3-scipy, python3-jinja2 "
        "and python3-cmaes, and build with -DEGRET_PYTHON=ON");
  }
  std::vector<std::string> command = python_command();
  // -P keeps the files of the user's working folder from shadowing modules.
  command.insert(command.end(), {"-P", "-m", "egret." + module});
  command.insert(command.end(), arguments.begin(), arguments.end());
  watch_interruptions();
  constexpr int kFailedWrite = 3;  // See exit_status in scripts/egret/command.py.
  const int status = run_program(command);
  if (status == kFailedWrite) throw ReportedWriteError();
  return status;
}

}  // namespace egret
