#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace egret {

std::string_view egret_version();

/// The running executable.
std::filesystem::path program_path();

/// What starts the program again: the executable itself or, in the archive, its launcher.
std::filesystem::path launcher_path();

/// `share/egret` beside the program's `bin`, or $EGRET_DATA: platforms, workloads, presets, results and python.
std::filesystem::path data_directory();

/// Where `egret fetch` keeps logs.
std::filesystem::path log_cache();

/// The bundled file or the fetched log of that name. Its extension may be left out.
std::optional<std::filesystem::path> find_bundled(const std::string& name);

/// `name` if there is such a file, else the bundled one, else `name`.
std::string find_input(const std::string& name);

/// For exec. It points into `command`.
std::vector<char*> argv_of(const std::vector<std::string>& command);

/// Runs a program, found on PATH if it has no folder, with no shell. Returns its exit status.
int run_program(const std::vector<std::string>& command);

/// An InputError if it was not built.
std::filesystem::path analyzer_path();
/// The program description that the analyzer makes of one source file, as JSON text.
std::string describe_source(const std::filesystem::path& file);

/// The command that starts Python with the package `egret` on its path. $EGRET_PYTHON names another interpreter.
std::vector<std::string> python_command();

/// Runs `python -m egret.MODULE ARGUMENTS` and returns its exit status. Without the Python side, an InputError says
/// what to install.
int run_python(const std::string& module, const std::vector<std::string>& arguments);

}  // namespace egret
