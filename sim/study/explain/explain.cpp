#include "sim/study/explain/explain.hpp"

#include <nlohmann/json.hpp>

#include "sim/external/user_program.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/metrics.hpp"
#include "sim/output/stored_run.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/text_table.hpp"
#include "sim/simgrid/simulation.hpp"
#include "sim/text/quantity.hpp"

namespace egret {
namespace {

bool holds_file(const std::filesystem::path& folder, const char* name) {
  std::error_code ignored;
  return std::filesystem::exists(folder / name, ignored);
}

void require_one_run(const std::filesystem::path& folder) {
  if (holds_file(folder, "summary.json")) {
    if (run_wrote(folder, "jobs.csv")) return;
    throw InputError("{}: it has no jobs.csv; run again without output.jobs=false", folder.string());
  }
  std::vector<std::string> runs;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (holds_file(entry.path(), "summary.json")) runs.push_back(entry.path());
  }
  if (runs.empty())
    throw InputError("{}: no summary.json here; name the --out folder of an egret run", folder.string());
  throw InputError("{}: this is not the folder of one run; name one, such as {}", folder.string(),
                   std::ranges::min(runs));
}

/// A job's row in a table of the run. It has none if the run wrote no such table.
class JobRow {
 public:
  JobRow(const std::filesystem::path& folder, const char* name, const std::string& job) {
    if (!run_wrote(folder, name)) return;
    const CsvTable& table = table_.emplace(folder / name);
    for (std::size_t row = 0, ids = table.column("job_id"); row < table.row_count() && !row_; ++row) {
      if (table.text(row, ids) == job) row_ = row;
    }
  }

  explicit operator bool() const { return row_.has_value(); }
  std::string_view text(std::string_view column) const { return table_->text(*row_, table_->column(column)); }
  double number(std::string_view column) const { return table_->number(*row_, table_->column(column)); }
  /// For a column that not every result has.
  double number_or(std::string_view column, double otherwise) const {
    return row_ && std::ranges::count(table_->header(), column) > 0 ? number(column) : otherwise;
  }

 private:
  std::optional<CsvTable> table_;
  std::optional<std::size_t> row_;
};

std::string request_text(const JobRow& job, const JobRow& shape) {
  const auto count = [](double number) { return static_cast<std::size_t>(std::clamp(number, 0.0, 1e9)); };
  const std::size_t cores = count(job.number("requested_number_of_resources"));
  const double memory = job.number("memory_per_core") * static_cast<double>(cores);
  std::string text = counted(cores, "core");
  if (const auto gpus = count(shape.number_or("gpus", 0)); gpus > 0)
    text += (memory > 0 ? ", " : " and ") + counted(gpus, "GPU");
  if (memory > 0) text += " and " + quantity_text(memory, Quantity::kBytes);
  if (const auto nodes = count(shape.number_or("nodes", 0)); nodes > 0) text += " on " + counted(nodes, "node");
  return shape.number_or("exclusive", 0) > 0 ? text + ", exclusively" : text;
}

std::string against_truth(Seconds guess, Seconds truth) {
  if (guess <= 0 || truth <= 0) return spoken_duration(guess);
  const double factor = std::max(guess / truth, truth / guess);
  if (factor < 1.005) return spoken_duration(guess) + ", which was right";
  return fmt::format("{}, {} times too {}", spoken_duration(guess),
                     factor < 100 ? fmt::format("{:.3g}", factor) : readable_number(std::round(factor)),
                     guess > truth ? "long" : "short");
}

/// What the job asked for and got, and the policy's estimate against the truth. A subprogram is recorded in the size
/// that it ran in, which need not be the one that it asked for.
std::string job_text(const JobRow& job, const JobRow& shape, const Cluster& cluster, bool is_subprogram) {
  const std::map<std::string_view, std::string_view> endings{{"COMPLETED_SUCCESSFULLY", "completed"},
                                                             {"COMPLETED_WALLTIME_REACHED", "was killed at its limit"},
                                                             {"COMPLETED_FAILED", "returned an error"}};
  const auto ending = endings.find(job.text("final_state"));
  const auto slowest = std::ranges::find(cluster.classes(), job.text("node_class"), &NodeClass::name);
  const Seconds scale = slowest == cluster.classes().end()
                            ? 1
                            : cluster.duration(1, static_cast<ClassId>(slowest - cluster.classes().begin()));
  const Seconds run_time = job.number("execution_time");
  const Seconds truth = (run_time + job.number_or("saved_time", 0)) / scale;
  const double slowdown = job.number_or(
      "bounded_slowdown", std::max(1.0, job.number("turnaround_time") / std::max(run_time, kSlowdownBound)));
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("  {:<10} {}\n", label, value);
  };
  if (!job.text("user").empty()) line("user", shown_name(job.text("user")));
  line(is_subprogram ? "was given" : "asked for", request_text(job, shape));
  line("submitted", fmt::format("at {} s", csv_number(job.number("submission_time"))));
  line(
      "started",
      fmt::format("at {} s, on class {}{}", csv_number(job.number("starting_time")), shown_name(job.text("node_class")),
                  job.number("attempts") > 1 ? fmt::format(", at attempt {}", job.number("attempts")) : ""));
  line("ran", fmt::format("{} and {}; bounded slowdown {}", spoken_duration(run_time),
                          ending != endings.end() ? ending->second : "was lost in a failure, or cancelled",
                          readable_number(slowdown)));

  const bool is_complete = job.number("success") > 0;
  text += fmt::format("\nEstimate against truth{}\n", scale == 1 ? "" : ", at the reference speed");
  line("run time", (is_complete ? "" : "over ") + spoken_duration(truth));
  line("estimate", against_truth(job.number("estimate"), is_complete ? truth : 0));
  line("request", against_truth(job.number("requested_time"), is_complete ? truth : 0));
  return text;
}

/// Of a flexible job: what it could have had, and what it had.
std::string sizes_text(JobId id, World& world, const Outcome& outcome) {
  const JobRequest& job = world.workload().jobs[id].request;
  const Sizes* const sizes = world.sizes_of(job);
  if (sizes == nullptr) return {};
  std::map<int, Seconds> times{{outcome.as_run(job).cores, outcome.records[id].run_time}};
  for (const EarlierAttempt& attempt : outcome.earlier_attempts) {
    if (attempt.job == id) times[attempt.size] += attempt.run_time;
  }
  constexpr std::size_t kSizesShown = 8;
  std::vector<std::pair<int, Seconds>> longest(times.begin(), times.end());
  std::ranges::stable_sort(longest, std::greater(), [](const auto& entry) { return entry.second; });
  longest.resize(std::min(longest.size(), kSizesShown));
  std::ranges::sort(longest);
  std::vector<std::vector<std::string>> rows{{"cores", "held for", "time over the logged"}};
  for (const auto& [cores, time] : longest)
    rows.push_back({std::to_string(cores), spoken_duration(time), fmt::format("{:.2f}", sizes->time_factor(cores))});
  return fmt::format("\nIt was logged on {} cores, and is {} from {} to {}. It ran in {}{}\n{}", sizes->logged,
                     sizes->is_malleable ? "malleable" : "moldable", sizes->least, sizes->most,
                     counted(times.size(), "size"), times.size() > kSizesShown ? ", chiefly" : "",
                     text_table(rows, ">>>"));
}

/// The result may be somebody else's, so its program is never started: its answers stand in for it.
RunSpec spec_to_repeat(const std::filesystem::path& folder) {
  RepeatedRun run = read_manifest(folder, {.needs_program = false});
  if (!run.changes.empty()) throw InputError("{}; restore it", run.changes.front());
  for (const auto& [role, file] : input_files(run.spec)) {
    if (!input_hash(file)) throw InputError("the {} came from a pipe; run again from a file", role);
  }
  if (run_wrote(folder, kAnswersName)) run.spec.settings.set(kExternalAnswers.name(), (folder / kAnswersName).string());
  if (run_wrote(folder, kPredictionsName))
    run.spec.settings.set(kPredictions.name(), (folder / kPredictionsName).string());
  return run.spec;
}

/// Whatever keeps the run from being repeated is an InputError.
std::string reasons_text(const std::filesystem::path& folder, const std::string& name, Seconds start) {
  const RunSpec spec = spec_to_repeat(folder);
  Inputs inputs = load_inputs(spec, load_platform);
  const Workload& workload = inputs.workload;
  JobId job = workload.job_names.find(name).value_or(workload.jobs.size());
  if (job == workload.jobs.size()) throw InputError("the workload has no such job; run again");
  for (const std::vector<JobId>& parts : workload.joint_jobs) {  // The longest stands for all.
    if (std::ranges::count(parts, job) > 0)
      job = std::ranges::max(parts, {}, [&](JobId part) { return workload.jobs[part].run_time; });
  }
  Simulation simulation(spec, inputs, known_policy(spec.policy));
  const JobWatch& watch = simulation.world().emplace<JobWatch>(job);
  const Outcome outcome = simulation.run();
  constexpr Seconds kStoredPrecision = 1e-5;
  if (std::abs(workload.origin + outcome.records[job].start - start) > kStoredPrecision)
    throw InputError("the job now starts at another time, so Egret or a bundled model has changed; run again");
  std::string text = wait_text(watch, job, workload, outcome) + sizes_text(job, simulation.world(), outcome);
  Json facts = watch.facts;
  if (facts.contains("size")) text += '\n' + facts_text(facts["size"], "Why that size");
  facts.erase("size");
  return text + (facts.empty() ? "" : '\n' + facts_text(facts, "What the policy saw when it started the job"));
}

}  // namespace

std::string explain(const std::filesystem::path& folder, const std::string& name, bool repeats) {
  require_one_run(folder);
  const JsonField summary = load_json(folder / "summary.json", kSummaryFormatVersion);
  const JobRow job(folder, "jobs.csv", name);
  if (!job) {
    const JobRow dropped(folder, "dropped.csv", name);
    if (!dropped)
      throw InputError("{}: there is no job {}; give a job_id from its jobs.csv", folder.string(), quote(name));
    return fmt::format("Job {}, on line {} of the workload, was {}: {}\n", quote(name), dropped.text("line"),
                       dropped.text("outcome"), dropped.text("reason"));
  }
  const std::string text = fmt::format("Job {} of {} under {}\n{}\n", quote(name), quote(summary.at("workload").text()),
                                       summary.at("policy").text(),
                                       job_text(job, JobRow(folder, "shapes.csv", name), read_stored_cluster(folder),
                                                summary.find("programs").has_value()));
  const Seconds wait = job.number("waiting_time");
  const std::string waited = wait > 0 ? fmt::format("It waited {}.\n", spoken_duration(wait)) : "It did not wait.\n";
  try {
    return text + (repeats ? reasons_text(folder, name, job.number("starting_time")) : waited);
  } catch (const std::runtime_error& error) {
    return fmt::format("{}{}\nNote: the reasons come from repeating the run, which is not possible: {}\n", text, waited,
                       error.what());
  }
}

}  // namespace egret
