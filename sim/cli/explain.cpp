#include <fmt/core.h>

#include <cstdio>

#include "sim/cli/command.hpp"
#include "sim/study/explain/explain.hpp"

namespace egret {
namespace {

struct ExplainFlags {
  std::string folder;
  std::string job;
  bool no_repeat = false;
};

Action define_explain(CLI::App& command) {
  const auto flags = std::make_shared<ExplainFlags>();
  add_option(command, "RUN_DIR", "", flags->folder, "The results of one run")->required();
  add_option(command, "JOB", "", flags->job, "A job_id from its jobs.csv or dropped.csv")->required();
  command.add_flag("--no-repeat", flags->no_repeat, "Leave out the reasons and rules, which take repeating the run");
  return [flags] {
    fmt::print("{}", explain(flags->folder, flags->job, !flags->no_repeat));
    return kExitDone;
  };
}

const bool kExplainRegistered = register_command(
    {.name = "explain",
     .summary = "Say why a job waited, and what the policy made of it",
     .examples = {"egret run --workload demo.swf --policy neuro-fuzzy --out learned", "egret explain learned 2000"},
     .define = define_explain});

}  // namespace
}  // namespace egret
