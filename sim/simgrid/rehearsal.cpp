#include "sim/simgrid/rehearsal.hpp"

#include <sys/wait.h>
#include <unistd.h>
#include <xbt/log.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim_all.hpp>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace egret {
namespace {

constexpr char kMessageMark = '\x1e';

[[noreturn]] void rehearse_in_child(const std::function<void()>& work, int report) {
  dup2(report, STDOUT_FILENO);
  dup2(report, STDERR_FILENO);
  for (const int crash : {SIGABRT, SIGSEGV, SIGFPE}) std::signal(crash, [](int) { _exit(1); });
  xbt_log_control_set("root.fmt:\x1e%m\x1e");
  try {
    work();
    _exit(0);
  } catch (const std::exception& error) {
    dprintf(report, "%c%s%c", kMessageMark, error.what(), kMessageMark);
    _exit(1);
  }
}

std::string first_message(std::string output) {
  constexpr std::size_t kLongestMessage = 400;
  output.erase(0, output.find(kMessageMark) + 1);
  output.resize(std::min({output.find(kMessageMark), output.size(), kLongestMessage}));
  std::ranges::replace_if(output, [](unsigned char letter) { return letter < ' '; }, ' ');
  boost::trim_all(output);
  return output.empty() ? "SimGrid crashes on it" : output;
}

}  // namespace

std::optional<std::string> rehearse(const std::function<void()>& work) {
  std::array<int, 2> pipe_ends{};
  std::fflush(nullptr);
  const pid_t child = pipe(pipe_ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) rehearse_in_child(work, pipe_ends[1]);

  close(pipe_ends[1]);
  std::string output;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(pipe_ends[0], block.data(), block.size())) > 0;)
    output.append(block.data(), count);
  close(pipe_ends[0]);
  int status = 1;
  waitpid(child, &status, 0);
  if (status == 0) return std::nullopt;
  return first_message(std::move(output));
}

}  // namespace egret
