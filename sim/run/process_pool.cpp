#include "sim/run/process_pool.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/core/noncopyable.hpp>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>
#include <sstream>

#include "models/core/file.hpp"
#include "sim/system/interruption.hpp"

namespace egret {
namespace {

constexpr int kPoolTickMilliseconds = 100;

/// The child's answer is one byte for its TaskEnd::Kind, then the text.
[[noreturn]] void work_and_exit(const ProcessPool& pool, std::size_t task, int pipe) {
  TaskEnd end;
  try {
    end.text = pool.work(task);
  } catch (const InputError& error) {
    end = {TaskEnd::Kind::kBadInput, error.what()};
  } catch (const WriteError& error) {
    end = {TaskEnd::Kind::kUnwritten, error.what()};
  } catch (const std::exception& error) {
    end = {TaskEnd::Kind::kFailed, error.what()};
  }
  const std::string answer = static_cast<char>(end.kind) + end.text;
  _exit(write(pipe, answer.data(), answer.size()) == std::ssize(answer) ? 0 : 1);
}

/// A child at work. Destroying it kills the child.
class ForkedTask : boost::noncopyable {
 public:
  ForkedTask(const ProcessPool& pool, std::size_t task) : task_(task) {
    std::array<int, 2> ends{};
    const pid_t parent = getpid();
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) throw SimulationError("cannot start a run ({}); lower -j", std::strerror(errno));
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) _exit(1);
      work_and_exit(pool, task, ends[1]);
    }
    close(ends[1]);
    pipe_ = ends[0];
    child_ = child;
    stop_.emplace(child, SIGKILL);
  }
  ~ForkedTask() {
    if (child_) stop();
    close(pipe_);
  }

  std::size_t task() const { return task_; }
  pollfd watch() const { return {.fd = pipe_, .events = POLLIN, .revents = 0}; }

  /// Reads what the child has written. Nothing until it has ended.
  std::optional<TaskEnd> read_answer() {
    std::array<char, 4096> block{};
    if (const ssize_t size = read(pipe_, block.data(), block.size()); size > 0) {
      answer_.append(block.data(), size);
      return std::nullopt;
    }
    const int status = reap();
    if (status == 0 && !answer_.empty()) return TaskEnd{static_cast<TaskEnd::Kind>(answer_[0]), answer_.substr(1)};
    return TaskEnd{TaskEnd::Kind::kFailed,
                   WIFSIGNALED(status) ? fmt::format("the run's process died ({})", strsignal(WTERMSIG(status)))
                                       : fmt::format("the run's process exited with status {}", WEXITSTATUS(status))};
  }

  std::optional<TaskEnd> enforce(std::optional<Seconds> timeout) {
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - started_;
    if (!timeout || age.count() < *timeout) return std::nullopt;
    stop();
    return TaskEnd{TaskEnd::Kind::kTimedOut, fmt::format("still running after {} s; raise --timeout", *timeout)};
  }

 private:
  int reap() {
    int status = 0;
    while (waitpid(*child_, &status, 0) < 0 && errno == EINTR) continue;
    child_.reset();
    stop_.reset();
    return status;
  }

  void stop() {
    kill(*child_, SIGKILL);
    reap();
  }

  std::size_t task_;
  int pipe_ = -1;
  std::optional<pid_t> child_;
  std::optional<OnInterruption> stop_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::string answer_;
};

}  // namespace

void add_notices(const TaskEnd& end, std::vector<std::string>& notices) {
  std::istringstream lines(end.text);
  for (std::string line; std::getline(lines, line);) {
    if (std::ranges::find(notices, line) == notices.end()) notices.push_back(line);
  }
}

void ProcessPool::run(std::size_t task_count) const {
  std::fflush(nullptr);
  std::list<ForkedTask> busy;
  std::vector<pollfd> pipes;
  for (std::size_t next = 0; next < task_count || !busy.empty();) {
    while (next < task_count && std::ssize(busy) < workers) busy.emplace_back(*this, next++);
    pipes.clear();
    for (const ForkedTask& child : busy) pipes.push_back(child.watch());
    poll(pipes.data(), pipes.size(), kPoolTickMilliseconds);
    auto child = busy.begin();
    for (const pollfd& pipe : pipes) {
      const auto end = pipe.revents != 0 ? child->read_answer() : child->enforce(timeout);
      if (end && end->kind == TaskEnd::Kind::kUnwritten) throw SimulationError("{}", end->text);
      if (end && end->kind == TaskEnd::Kind::kBadInput && stops_at_bad_input) throw InputError("{}", end->text);
      if (end && on_end) on_end(child->task(), *end);
      child = end ? busy.erase(child) : std::next(child);
    }
    if (on_tick) on_tick();
  }
}

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace egret
