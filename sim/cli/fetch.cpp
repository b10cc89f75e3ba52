#include <memory>

#include "sim/cli/command.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

struct FetchFlags {
  std::string name;
  std::string cache;
  std::string mirror;
};

Action define_fetch(CLI::App& command) {
  const auto flags = std::make_shared<FetchFlags>();
  add_option(command, "name", "NAME", flags->name, "The log, such as kth-sp2; without it, the names are listed");
  add_option(command, "--cache", "DIR", flags->cache, "Where logs are kept (default: ~/.cache/egret/logs)");
  add_option(command, "--mirror", "URL", flags->mirror, "Download from this copy of the archive")
      ->envname("EGRET_MIRROR");
  return [flags] {
    const std::string cache = flags->cache.empty() ? log_cache().string() : flags->cache;
    return run_python("fetch", {flags->name, cache, flags->mirror});
  };
}

const bool kFetchRegistered =
    register_command({.name = "fetch",
                      .summary = "Download a log of the Parallel Workloads Archive and print its path",
                      .examples = {"egret fetch", "egret fetch kth-sp2 && egret run --workload kth-sp2 --out kth"},
                      .define = define_fetch});

}  // namespace
}  // namespace egret
