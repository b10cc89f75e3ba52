#include "sim/run/run.hpp"

#include <chrono>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "models/policies/registry.hpp"
#include "sim/output/metrics.hpp"
#include "sim/platform/site_assembly.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/process_pool.hpp"
#include "sim/run/recorded.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/run/results.hpp"
#include "sim/run/seed_range.hpp"
#include "sim/run/unread_settings.hpp"
#include "sim/simgrid/simulation.hpp"

namespace egret {
namespace {

std::vector<std::string> collect_notices(const Workload& workload, const Outcome& outcome) {
  std::vector<std::string> notices = workload.notices;
  for (const auto& [verb, counts] : {std::pair{"skipped", count_by_reason(workload.skipped)},
                                     {"repaired", workload.repairs},
                                     {"rejected", count_by_reason(outcome.rejected)}}) {
    for (const auto& [reason, count] : counts) {
      notices.push_back(fmt::format("{} {} {}: {}", verb, count, count == 1 ? "job" : "jobs", reason));
    }
  }
  notices.insert(notices.end(), outcome.notices.begin(), outcome.notices.end());
  return notices;
}

/// False where only the site's limits decide it, which takes reading the platform.
bool asks_for_events(const RunSpec& spec) {
  if (known_policy(spec.policy).traits.is_record) return false;
  const auto choice = spec.settings.peek("administration.events");
  return choice ? std::get<bool>(*choice) : spec.settings.peek(kAdministrationRules.name()).has_value();
}

Outcome simulate(const RunSpec& spec, Inputs& inputs, const PolicyEntry& policy, const std::filesystem::path& folder,
                 const ProgressListener& progress) {
  SeedRange range(spec, inputs);
  Simulation simulation(spec, inputs, policy);
  Outcome outcome;  // Before the writer, whose thread reads it.
  ResultWriter writer(spec, inputs, folder);
  outcome = simulation.run([&](std::size_t done, std::size_t total) {
    if (!simulation.world().may_amend_jobs()) writer.write_ahead(simulation.world().outcome());
    if (progress) progress(done, total);
  });
  range.add_to(outcome);
  writer.finish(outcome);
  return outcome;
}

Outcome write_record(const RunSpec& spec, const Inputs& inputs, const std::filesystem::path& folder) {
  Outcome outcome = recorded_outcome(inputs.workload, inputs.platform->cluster());
  if (spec.placement != RunSpec().placement)
    outcome.notices.emplace_back("--placement has no effect on the recorded schedule");
  ResultWriter(spec, inputs, folder).finish(outcome);
  return outcome;
}

}  // namespace

FileNames foreseen_files(const RunSpec& spec, const std::filesystem::path& scratch) {
  // The results of no jobs have the same names. They are made in a fork, since a platform takes the one engine.
  const ScratchFolder trial(scratch);
  ProcessPool pool;
  pool.work = [&](std::size_t /*task*/) {
    Outcome outcome;
    if (asks_for_events(spec)) outcome.files.emplace("events.csv", "");
    ResultWriter(spec, {Workload(), make_platform(PlatformFile::identical(1))}, trial.path()).finish(outcome);
    return std::string();
  };
  pool.on_end = [](std::size_t /*task*/, const TaskEnd& /*end*/) {};  // What it misses is checked at the end.
  pool.run(1);
  FileNames names = files_below(trial.path());
  names.insert(kManifestName);
  return names;
}

std::vector<std::string> run(const RunSpec& spec, const std::filesystem::path& out, const ProgressListener& progress) {
  const auto started = std::chrono::steady_clock::now();
  validate(spec);
  Json manifest = describe_run(spec);
  // A new folder holds no input, which spares each run of a sweep another look at its platform.
  std::error_code ignored;
  const bool exists = std::filesystem::exists(std::filesystem::weakly_canonical("." / out, ignored), ignored);
  ResultFolder folder(out, exists ? with_referenced(input_files(spec)) : InputFiles());
  if (exists) {
    const ResultKind kind = result_kind(folder.destination());
    if (kind == ResultKind::kComparison || kind == ResultKind::kSweep) {
      throw InputError("{}: it holds a comparison or a sweep; choose another --out", out.string());
    }
    folder.claim(foreseen_files(spec, folder.path()));
  }
  Inputs inputs = load_inputs(spec, load_platform);
  const PolicyEntry& policy = known_policy(spec.policy);
  const Outcome outcome = policy.traits.is_record ? write_record(spec, inputs, folder.path())
                                                  : simulate(spec, inputs, policy, folder.path(), progress);
  record_reads(spec.settings, manifest);
  manifest["result_files"] = folder.contents();
  manifest["wall_seconds"] = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  write_file(folder.path() / kManifestName, to_text(manifest));
  folder.commit();
  return collect_notices(inputs.workload, outcome);
}

}  // namespace egret
