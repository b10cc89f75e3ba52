#include <iostream>
#include <memory>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/cli/command.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/workload/builder.hpp"
#include "sim/workload/load.hpp"
#include "sim/workload/programs/load.hpp"

namespace egret {
namespace {

constexpr int kMostGeneratedPrograms = 100'000;

struct GenerateFlags {
  std::string model = "lublin";
  GeneratorOptions log;
  double gap = 60;
  std::string out = "-";
};

void check_generate_flags(const GenerateFlags& flags, const CLI::App& command) {
  const bool programs = index_of_name("model", flags.model, {"lublin", "programs"}) == 1;
  for (const char* flag : programs ? std::vector{"--processors", "--load", "--users"} : std::vector{"--gap"}) {
    if (command.count(flag) > 0) throw InputError("{} does not apply to the model {}; leave it out", flag, flags.model);
  }
  if (programs && flags.log.jobs > kMostGeneratedPrograms) {
    throw InputError("--jobs: more than the limit of {} programs; ask for fewer", kMostGeneratedPrograms);
  }
}

void generate_to(const GenerateFlags& flags, const std::function<void(std::string_view)>& write) {
  if (flags.model == "programs") {
    write(generate_programs(flags.log.jobs, flags.gap, flags.log.seed));
  } else {
    generate_swf(flags.log, write);
  }
}

int generate_workload(const GenerateFlags& flags, const CLI::App& command) {
  check_generate_flags(flags, command);
  if (flags.out == "-") {
    generate_to(flags, [](std::string_view text) { std::cout << text; });
    return kExitDone;
  }
  SingleFile workload(flags.out, FileKind::kWorkload);
  OutputFile file(workload.path());
  generate_to(flags, [&](std::string_view text) { file.write(text); });
  file.close();
  workload.commit();
  return kExitDone;
}

Action define_generate(CLI::App& command) {
  const auto flags = std::make_shared<GenerateFlags>();
  add_option(command, "--model", "NAME", flags->model,
             "lublin (default) for a log in SWF, or programs for a list in JSON");
  add_number(command, "--jobs", flags->log.jobs, "How many jobs or programs (default: 10000)", 1, kMaxJobs);
  add_number(command, "--processors", flags->log.processors, "The machine's size (default: 128)", 1, kMaxJobCores);
  add_number(command, "--load", flags->log.load, "Offered load, such as 0.8 (default: the model's own arrival rate)",
             1e-3, 1e3);
  add_number(command, "--users", flags->log.users, "How many users (default: 40); 0 gives no users and no requests", 0,
             1e6);
  add_number(command, "--gap", flags->gap, "For programs: mean seconds between submissions (default: 60)", 0, 1e6);
  add_number(command, "--seed", flags->log.seed, "Seed of every random choice (default: 1)", 0, kLargestSeed);
  add_option(command, "--out", "FILE", flags->out, "Where to write (default: standard output)");
  return [flags, &command] { return generate_workload(*flags, command); };
}

const bool kGenerateRegistered =
    register_command({.name = "generate",
                      .summary = "Write a synthetic workload",
                      .examples = {"egret generate --jobs 50000 --processors 1024 --load 0.85 --out busy.swf",
                                   "egret generate --model programs --jobs 200 --out programs.json"},
                      .define = define_generate});

}  // namespace
}  // namespace egret
