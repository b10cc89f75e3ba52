#include "sim/system/line_channel.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <exception>
#include <thread>

#include "models/core/error.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

constexpr std::size_t kLongestAnswer = std::size_t{64} << 20;

[[noreturn]] void become_program(const std::vector<std::string>& command, int socket) {
  const std::vector<char*> argv = argv_of(command);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(socket, STDIN_FILENO);
  dup2(socket, STDOUT_FILENO);
  execvp(argv[0], argv.data());
  std::perror(argv[0]);
  _exit(127);
}

}  // namespace

LineChannel::LineChannel(std::string name, const std::vector<std::string>& command, Seconds timeout)
    : name_(std::move(name)), timeout_(timeout) {
  // Unlike a pipe, a socket can be written to without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  const pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw SimulationError("{}: cannot start it ({})", name_, std::strerror(errno));
  if (child == 0) become_program(command, ends[1]);
  close(ends[1]);
  socket_ = ends[0];
  child_ = child;
}

LineChannel::~LineChannel() {
  shutdown(socket_, SHUT_WR);
  const bool run_failed = broken_ || std::uncaught_exceptions() > 0;
  if (child_ && (run_failed || !reap(deadline()))) {
    kill(*child_, SIGKILL);
    waitpid(*child_, nullptr, 0);
  }
  close(socket_);
}

std::string LineChannel::ask(std::string_view lines) {
  const auto until = deadline();
  while (!lines.empty()) {
    await(POLLOUT, until);
    const ssize_t sent = send(socket_, lines.data(), lines.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN) fail_closed();
    lines.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  std::size_t end = received_.find('\n');
  while (end == std::string::npos) {
    await(POLLIN, until);
    std::array<char, 4096> block{};
    const ssize_t size = recv(socket_, block.data(), block.size(), 0);
    if (size <= 0) fail_closed();
    received_.append(block.data(), size);
    end = received_.find('\n', received_.size() - size);
    if (received_.size() > kLongestAnswer) {
      broken_ = true;
      throw SimulationError("{}: its answer is over {} bytes long; end each with a newline", name_, kLongestAnswer);
    }
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

LineChannel::Clock::time_point LineChannel::deadline() const {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(timeout_));
}

void LineChannel::await(short event, Clock::time_point until) {
  pollfd watched{.fd = socket_, .events = event, .revents = 0};
  while (Clock::now() < until) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
    if (poll(&watched, 1, static_cast<int>(std::max<std::int64_t>(left.count(), 0))) > 0) return;
  }
  broken_ = true;
  throw SimulationError("{}: no answer within {} s; flush after each line, or raise external.timeout", name_, timeout_);
}

std::optional<int> LineChannel::reap(Clock::time_point until) {
  int status = 0;
  while (waitpid(*child_, &status, WNOHANG) == 0) {
    if (Clock::now() >= until) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  child_.reset();
  return status;
}

void LineChannel::fail_closed() {
  broken_ = true;
  std::string fate = "stopped answering";
  if (const auto status = child_ ? reap(Clock::now() + std::chrono::seconds(2)) : std::nullopt) {
    fate = WIFEXITED(*status) ? fmt::format("exited with status {}", WEXITSTATUS(*status))
                              : fmt::format("crashed ({})", strsignal(WTERMSIG(*status)));
  }
  throw SimulationError("{}: it {} before the run was over; it must answer every pass until its input ends", name_,
                        fate);
}

}  // namespace egret
