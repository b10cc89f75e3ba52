#include "sim/run/run.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>
#include <future>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "models/policies/registry.hpp"
#include "sim/output/attempts_file.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/metrics.hpp"
#include "sim/output/result_files.hpp"
#include "sim/run/process_pool.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/simgrid/simulation.hpp"
#include "sim/text/notices.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

const Parameter<bool> kWriteJobs({.name = "output.jobs",
                                  .help = "Write jobs.csv and the other per-job files.",
                                  .fallback = true});

const Parameter<bool> kWriteSwf({.name = "output.swf",
                                 .help = "Also write the schedule as an SWF log, schedule.swf.",
                                 .fallback = false});

const Parameter<std::int64_t> kRangeSeeds(
    {.name = "output.seeds",
     .help =
         "Also simulate the same jobs with the next seeds, this many in all, and give the range of the main metrics. "
         "Unset: 1, but 5 for slurm in a comparison.",
     .min = 1,
     .max = 1000,
     .used_by = "by a policy other than recorded"});

/// With the nodes' names, for each class whose nodes are not simply CLASS-0, CLASS-1 and so on.
Json describe_with_names(const Cluster& cluster) {
  Json description = describe_cluster(cluster);
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    const auto name = [&](int node) { return cluster.node_name(cluster.first_node(id) + node); };
    int plain = 0;
    while (plain < nodes.count && name(plain) == nodes.name + '-' + std::to_string(plain)) ++plain;
    if (plain == nodes.count) continue;
    for (int node = 0; node < nodes.count; ++node) description["classes"][id]["node_names"].push_back(name(node));
  }
  return description;
}

/// For the jobs whose recorded wait began at another time than the simulated one, so that a report can compare them.
void write_logged_submissions(const Workload& workload, const Outcome& outcome, const std::filesystem::path& file) {
  constexpr Seconds kRounding = 1e-3;
  std::string rows;
  if (workload.dependencies.empty() && workload.joint_jobs.empty()) return;
  for (JobId job = 0; job < workload.recorded.size(); ++job) {
    const RecordedRun& run = workload.recorded[job];
    const Seconds submit = workload.origin + outcome.as_run(workload.jobs[job].request).submit;
    if (run.start < kNever && std::abs(run.start - run.wait - submit) > kRounding)
      rows += fmt::format("{},{}\n", csv_text(workload.job_names[job]), csv_number(run.start - run.wait));
  }
  if (!rows.empty()) write_file(file, "job_id,recorded_submission\n" + rows);
}

/// Writes every file of a run but its manifest.
class ResultWriter {
 public:
  ResultWriter(const RunSpec& spec, const Inputs& inputs, std::filesystem::path folder)
      : spec_(spec),
        inputs_(inputs),
        folder_(std::move(folder)),
        summary_(inputs.workload, inputs.platform->cluster()),
        attempts_(inputs.workload, inputs.platform->cluster(), folder_ / "attempts.csv") {
    if (spec.settings.get(kWriteJobs)) jobs_.emplace(inputs.workload, inputs.platform->cluster(), folder_ / "jobs.csv");
  }

  void listen_to(Replay& replay) {
    if (jobs_)
      replay.set_attempt_listener([&](const EndedAttempt& attempt) { attempts_.add(attempt, replay.outcome()); });
  }

  /// See JobsFile::write_ahead().
  void write_ahead(const Outcome& so_far) {
    if (jobs_) jobs_->write_ahead(so_far, &summary_);
  }

  void finish(const Outcome& outcome) {
    const Workload& workload = inputs_.workload;
    const Cluster& cluster = inputs_.platform->cluster();
    if (jobs_) jobs_->wait();
    auto summarized = std::async(std::launch::async, [&] { return summary_.finish(outcome); });
    if (jobs_) {
      jobs_->finish(outcome);
      write_dropped(workload, outcome, folder_ / "dropped.csv");
      attempts_.finish(outcome);
      write_logged_submissions(workload, outcome, folder_ / "submissions.csv");
      write_shapes(workload, cluster, outcome, folder_ / kShapesName);
      for (const auto& [name, contents] : outcome.files) write_file(folder_ / name, contents);
    }
    if (spec_.settings.get(kWriteSwf)) write_swf_schedule(workload, cluster, outcome, folder_ / "schedule.swf");
    Json summary = summarized.get();
    summary["policy"] = spec_.policy;
    write_file(folder_ / "summary.json", to_text(summary));
    Json machine = describe_with_names(cluster);
    if (const auto zero = LogDates::of(workload).zero) machine["unix_start_time"] = *zero;
    write_file(folder_ / "cluster.json", to_text(machine));
  }

 private:
  const RunSpec& spec_;
  const Inputs& inputs_;
  std::filesystem::path folder_;
  Summary summary_;  ///< Before the file, whose thread adds to it.
  std::optional<JobsFile> jobs_;
  AttemptsFile attempts_;
};

/// The `seeds.*` metrics of `output.seeds`.
class SeedRange {
 public:
  /// Simulates the other seeds, each in a fork. It must come before the run itself, which uses up the inputs.
  SeedRange(const RunSpec& spec, Inputs& inputs)
      : inputs_(inputs), seeds_(spec.settings.find(kRangeSeeds).value_or(1)) {
    if (seeds_ == 1) return;
    ProcessPool pool{.stops_at_bad_input = true};
    pool.work = [&](std::size_t task) {
      RunSpec other = spec;
      other.seed += task + 1;
      const Outcome outcome = Simulation(other, inputs, known_policy(spec.policy)).run();
      return to_text(summarize(inputs.workload, inputs.platform->cluster(), outcome));
    };
    pool.on_end = [&](std::size_t task, const TaskEnd& end) {
      if (end.kind != TaskEnd::Kind::kDone) throw SimulationError("with seed {}: {}", spec.seed + task + 1, end.text);
      include(Json::parse(end.text));
    };
    pool.run(seeds_ - 1);
  }

  void add_to(Outcome& outcome) {
    if (seeds_ == 1) return;
    include(summarize(inputs_.workload, inputs_.platform->cluster(), outcome));
    outcome.metrics["seeds.count"] = seeds_;
    for (auto& [name, values] : values_) {
      std::ranges::sort(values);
      const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
      outcome.metrics["seeds." + name + ".low"] = values.front();
      outcome.metrics["seeds." + name + ".mean"] = std::clamp(mean, values.front(), values.back());  // Sums round.
      outcome.metrics["seeds." + name + ".high"] = values.back();
    }
  }

 private:
  void include(const Json& summary) {
    for (const std::string name :
         {"mean_wait", "mean_bounded_slowdown", "max_wait", "utilization", "makespan", "fairness.users", "throughput",
          "lateness.mean", "programs.mean_turnaround", "recorded.wait_ratio", "recorded.correlation"}) {
      const Json::json_pointer place('/' + boost::replace_all_copy(name, ".", "/"));
      if (summary.contains(place)) values_[name].push_back(summary.at(place).get<double>());
    }
  }

  const Inputs& inputs_;
  std::int64_t seeds_;
  std::map<std::string, std::vector<double>> values_;
};

/// Lost jobs change the result most, and repairs least.
std::vector<std::string> collect_notices(const Workload& workload, const Outcome& outcome) {
  std::vector<std::string> notices;
  const auto add_counts = [&](std::string_view verb, const auto& counts) {
    for (const auto& [reason, count] : counts)
      notices.push_back(fmt::format("{} {} {}: {}", verb, count, count == 1 ? "job" : "jobs", reason));
  };
  add_counts("rejected", count_by_reason(outcome.rejected));
  add_counts("skipped", count_by_reason(workload.skipped));
  notices.insert(notices.end(), outcome.notices.begin(), outcome.notices.end());
  notices.insert(notices.end(), workload.notices.begin(), workload.notices.end());
  add_counts("repaired", workload.repairs);
  return in_brief(notices);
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
  writer.listen_to(simulation.world());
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
  pool.run(1);  // What it misses is checked at the end.
  FileNames names = files_below(trial.path());
  names.insert(kManifestName);
  return names;
}

std::vector<std::string> run(const RunSpec& spec, const std::filesystem::path& out, const ProgressListener& progress,
                             const std::optional<InputStore>& store) {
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
  for (const auto& name : files_below(folder.path())) manifest["result_files"].push_back(name.string());
  keep_inputs(manifest, inputs.workload, store.value_or(InputStore{folder.path() / kInputsFolder, kInputsFolder}),
              folder.path());
  manifest["wall_seconds"] = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  write_file(folder.path() / kManifestName, to_text(manifest));
  folder.commit();
  return collect_notices(inputs.workload, outcome);
}

}  // namespace egret
