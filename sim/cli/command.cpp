#include "sim/cli/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "sim/system/installation.hpp"

namespace egret {

void RunOptions::add_to(CLI::App& command) {
  command.add_option("--workload", spec_.workload, "Log or programs to replay; - is standard input")->type_name("FILE");
  command
      .add_option("--platform", platform_, "slurm.conf, SimGrid XML or Egret's JSON (default: the log's own machine)")
      ->type_name("FILE");
  command
      .add_option("--placement", spec_.placement,
                  "How nodes are found: direct (default), lowest, compact, random or gradient")
      ->type_name("NAME");
  command.add_option("--set", assignments_, "Set a parameter; 'egret list parameters' shows them")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_option("--seed", spec_.seed, "Seed of every random choice (default: 1)")
      ->type_name("N")
      ->transform(number_from_to(0, kLargestSeed));
}

RunSpec RunOptions::spec() const {
  if (spec_.workload.empty()) throw InputError("--workload is required; try --workload demo.swf");
  return spec_without_workload();
}

RunSpec RunOptions::spec_without_workload() const {
  RunSpec spec = spec_;
  if (!platform_.empty()) spec.platform = platform_;
  for (const std::string& assignment : assignments_) spec.settings.assign(assignment);
  spec.find_inputs(find_input);
  return spec;
}

void report_unread(const Settings& settings) {
  for (const std::string& name : settings.unread()) fmt::print(stderr, "egret: {}\n", unread_notice(name));
}

ProgressBar::ProgressBar(std::string label) : label_(std::move(label)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(std::size_t done, std::size_t total) {
  constexpr std::size_t kWidth = 24;
  const auto now = Clock::now();
  if (!on_terminal_ || total == 0 || now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  const double elapsed = std::chrono::duration<double>(now - started_).count();
  const std::string left = done == 0 ? "" : fmt::format(", {:.0f} s left", elapsed * (total - done) / done);
  fmt::print(stderr, "\r{} [{:<{}}] {}/{}{}\033[K", label_, std::string(kWidth * done / total, '#'), kWidth, done,
             total, left);
}

}  // namespace egret
