#include "sim/system/scratch_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <random>
#include <string>

namespace egret {
namespace {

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
