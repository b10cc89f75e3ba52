#include "sim/cli/run_options.hpp"

#include "models/core/error.hpp"
#include "sim/cli/number_flag.hpp"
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

}  // namespace egret
