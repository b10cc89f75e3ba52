#include "sim/system/interruption.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <random>
#include <string>
#include <string_view>

namespace egret {
namespace {

constexpr int kDying = -1;
constexpr int kRemovalAttempts = 4;  // Another thread may still be adding files.

std::atomic<int> postponements = 0;  // Or kDying.
std::atomic<int> postponed_signal = 0;
std::mutex duties_mutex;  // The handler needs none: the list changes only under an Uninterrupted.
OnInterruption* duties = nullptr;

/// std::filesystem allocates, which a signal handler must not.
void remove_tree(int parent, const char* name) {
  for (int attempt = 0; attempt < kRemovalAttempts && unlinkat(parent, name, 0) != 0; ++attempt) {
    const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (folder < 0) return;
    alignas(dirent64) std::array<char, 2048> entries{};
    for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
      for (ssize_t at = 0; at < size; at += reinterpret_cast<const dirent64*>(&entries[at])->d_reclen) {
        const char* const entry = &entries[at + offsetof(dirent64, d_name)];
        if (entry != std::string_view(".") && entry != std::string_view("..")) remove_tree(folder, entry);
      }
    }
    close(folder);
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0) return;
  }
}

void interrupt(int signal) {
  postponed_signal = signal;
  if (int none = 0; !postponements.compare_exchange_strong(none, kDying)) return;
  OnInterruption::clean_up();
  std::signal(signal, SIG_DFL);  // Dying of it tells a shell to stop its script.
  raise(signal);
  _exit(128 + signal);
}

/// Shared by the processes that can see each other's ids: those of one boot and one container. Locks would not do to
/// tell who is alive, since on Lustre or NFS they may hold within a node only.
const std::string& scratch_prefix() {
  static const std::string prefix = [] {
    std::string boot;
    if (!(std::ifstream("/proc/sys/kernel/random/boot_id") >> boot)) boot = std::to_string(std::random_device()());
    std::error_code ignored;
    const std::string container = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
    return fmt::format(".egret-partial-{:016x}-", std::hash<std::string>()(boot + container));
  }();
  return prefix;
}

void remove_abandoned(const std::filesystem::path& parent) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(scratch_prefix())) continue;
    const pid_t owner = std::atoi(name.c_str() + scratch_prefix().size());
    if (owner > 0 && kill(owner, 0) != 0 && errno == ESRCH) std::filesystem::remove_all(entry.path(), ignored);
  }
}

}  // namespace

void watch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = interrupt;
    action.sa_flags = SA_RESTART | SA_NODEFER;
    sigaction(signal, &action, nullptr);
  }
}

Uninterrupted::Uninterrupted() {
  for (int count = postponements; count == kDying || !postponements.compare_exchange_weak(count, count + 1);) {
    if (count == kDying) pause();  // Another thread is ending the process.
  }
}

Uninterrupted::~Uninterrupted() {
  if (--postponements == 0 && postponed_signal != 0) interrupt(postponed_signal);
}

OnInterruption::OnInterruption(pid_t child, int signal) : child_(child), signal_(signal) { enlist(); }

OnInterruption::OnInterruption(std::filesystem::path folder) : folder_(std::move(folder)) { enlist(); }

void OnInterruption::enlist() {
  const Uninterrupted whole;
  const std::scoped_lock lock(duties_mutex);
  owner_ = getpid();
  next_ = duties;
  duties = this;
}

OnInterruption::~OnInterruption() {
  const Uninterrupted whole;
  const std::scoped_lock lock(duties_mutex);
  OnInterruption** link = &duties;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

void OnInterruption::clean_up() {
  for (const OnInterruption* duty = duties; duty != nullptr; duty = duty->next_) {
    if (duty->owner_ != getpid() || duty->child_ == 0) continue;
    kill(duty->child_, duty->signal_);
    while (waitpid(duty->child_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  for (const OnInterruption* duty = duties; duty != nullptr; duty = duty->next_) {
    if (duty->owner_ == getpid() && duty->child_ == 0) remove_tree(AT_FDCWD, duty->folder_.c_str());
  }
}

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  remove_abandoned(parent);
  watch_interruptions();
  const Uninterrupted whole;
  int number = 0;
  do {
    path_ = std::filesystem::absolute(parent) / fmt::format("{}{}-{}", scratch_prefix(), getpid(), number++);
  } while (!std::filesystem::create_directory(path_));
  removal_.emplace(path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace egret
