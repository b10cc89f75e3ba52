#include "sim/cli/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/core/noncopyable.hpp>
#include <chrono>

#include "sim/system/installation.hpp"

namespace egret {
namespace {

class ProgressBar : boost::noncopyable {
 public:
  explicit ProgressBar(std::string label) : label_(std::move(label)) {}
  ~ProgressBar() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void show(std::size_t done, std::size_t total) {
    constexpr std::size_t kWidth = 24;
    const auto now = Clock::now();
    if (!on_terminal_ || total == 0 || now - drawn_ < std::chrono::milliseconds(100)) return;
    drawn_ = now;
    const double elapsed = std::chrono::duration<double>(now - started_).count();
    const std::string left = done == 0 ? "" : fmt::format(", {:.0f} s left", elapsed * (total - done) / done);
    fmt::print(stderr, "\r{} [{:<{}}] {}/{}{}\033[K", label_, std::string(kWidth * done / total, '#'), kWidth, done,
               total, left);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_{};
};

}  // namespace

void RunOptions::add_to(CLI::App& command) {
  add_option(command, "--workload", "FILE", spec_.workload, "Log or programs to replay; - is standard input");
  add_option(command, "--platform", "FILE", platform_,
             "slurm.conf, SimGrid XML or Egret's JSON (default: the log's own machine)");
  add_option(command, "--placement", "NAME", spec_.placement,
             "How nodes are found: direct (default), lowest, compact, random or gradient");
  add_repeated(command, "--set", "KEY=VALUE", assignments_, "Set a parameter; 'egret list parameters' shows them");
  add_number(command, "--seed", spec_.seed, "Seed of every random choice (default: 1)", 0, kLargestSeed);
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

ProgressListener progress_bar(std::string label) {
  return std::bind_front(&ProgressBar::show, std::make_shared<ProgressBar>(std::move(label)));
}

}  // namespace egret
