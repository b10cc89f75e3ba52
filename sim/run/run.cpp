#include "sim/run/run.hpp"

#include <chrono>
#include <nlohmann/json.hpp>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/engine/simulation.hpp"
#include "sim/output/metrics.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/run/results.hpp"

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

}  // namespace

std::vector<std::string> run(const RunSpec& spec, const std::filesystem::path& out,
                             const Scheduler::Progress& progress) {
  const auto started = std::chrono::steady_clock::now();
  validate(spec);
  Json manifest = describe_run(spec);
  Inputs inputs = load_inputs(spec);
  Scheduler scheduler(spec, inputs.workload, inputs.platform);
  assemble(scheduler);

  ResultFolder folder(out);
  const Outcome outcome = scheduler.run(progress);
  write_results(spec, inputs, outcome, folder.path());
  manifest["result_files"] = folder.contents();
  manifest["wall_seconds"] = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  write_file(folder.path() / kManifestName, to_text(manifest));
  folder.commit();
  return collect_notices(inputs.workload, outcome);
}

}  // namespace egret
