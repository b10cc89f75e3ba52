#include "sim/study/train/log_examples.hpp"

#include <cmath>

#include "models/core/error.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "models/policies/fuzzy/indicators.hpp"
#include "sim/run/run.hpp"
#include "sim/simgrid/simulation.hpp"
#include "sim/text/cells.hpp"

namespace egret {
namespace {

/// Estimates by the request, and writes the indicators down.
class IndicatorRecorder final : public Predictor {
 public:
  IndicatorRecorder(const Cluster& cluster, const fuzzy::EvaluationModel& model,
                    std::vector<std::vector<fuzzy::Interval>>& record)
      : indicators_(cluster, model), record_(record) {}

  Estimate predict(const JobRequest& job, Seconds /*now*/) override { return Estimate::of(job, job.limit); }

  void on_start(const RunningJob& job) override {
    const auto values = indicators_.measure(*job.request, job.start);
    record_.emplace_back(values.begin(), values.end());
    indicators_.on_start(job);
  }

  void on_finish(const RunningJob& job, const Ending& ending, Seconds now) override {
    indicators_.on_finish(job, ending, now);
  }

 private:
  Indicators indicators_;
  std::vector<std::vector<fuzzy::Interval>>& record_;
};

/// The jobs [first, end).
struct JobRange {
  JobRange(JobWindow window, std::size_t jobs)
      : first(std::llround(window.from / 100 * static_cast<double>(jobs))),
        end(std::llround(window.to / 100 * static_cast<double>(jobs))),
        text(fmt::format("jobs {} to {} of {}", first + 1, end, jobs)) {}

  bool contains(JobId job) const { return first <= job && job < end; }

  std::size_t first;
  std::size_t end;
  std::string text;
};

Inputs load_job_log(const RunSpec& spec) {
  validate(spec);
  if (spec.settings.find(kPredictor))
    throw InputError("policy.predictor replaces the model that is to learn; leave it out");
  Inputs inputs = load_inputs(spec, load_platform);
  if (inputs.workload.programs) {
    throw InputError("{}: these are programs, not a log of jobs; their model comes from egret train --programs",
                     spec.workload);
  }
  return inputs;
}

}  // namespace

JobWindow JobWindow::parse(std::string_view flag, std::string_view text) {
  const auto percent = [](std::string_view part) {
    if (part.ends_with('%')) part.remove_suffix(1);
    return parse_number(part).value_or(std::nan(""));
  };
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    const JobWindow window{percent(text.substr(0, colon)), percent(text.substr(colon + 1))};
    if (0 <= window.from && window.from < window.to && window.to <= 100) return window;
  }
  throw InputError("{} {}: write two ascending percentages of the log's jobs, such as 20:70", flag, quote(text));
}

LogExamples collect_examples(const RunSpec& spec, JobWindow training, JobWindow validation,
                             const ProgressListener& progress) {
  const fuzzy::EvaluationModel evaluation = starting_model(spec.settings).evaluation;
  Inputs inputs = load_job_log(spec);
  const std::vector<Job>& jobs = inputs.workload.jobs;
  const JobRange to_learn(training, jobs.size());
  const JobRange to_check(validation, jobs.size());
  const Seconds horizon = to_check.first < jobs.size() ? jobs[to_check.first].request.submit : kNever;

  LogExamples found{{{}, to_learn.text}, {{}, to_check.text}};
  const ExampleSink sink = [&](const RunningJob& job, Seconds finish, auto indicators, auto targets) {
    const JobId id = job.request->id;
    const bool is_learned = to_learn.contains(id) && finish <= horizon;
    if (!is_learned && !to_check.contains(id)) return;
    (to_check.contains(id) ? found.validation : found.training)
        .examples.push_back({evaluation.evaluate(indicators), {targets.begin(), targets.end()}});
  };
  const auto make = [&](PolicyContext& context) { return make_neuro_fuzzy_policy(context, sink); };
  Simulation(spec, inputs, {"", "", make}).run(progress);
  progress(jobs.size(), jobs.size());
  return found;
}

std::vector<std::vector<fuzzy::Interval>> collect_indicators(const RunSpec& spec, const fuzzy::EvaluationModel& model) {
  Inputs inputs = load_job_log(spec);
  std::vector<std::vector<fuzzy::Interval>> record;
  const auto make = [&](PolicyContext& context) {
    return make_backfilling(context.cluster,
                            {.predictor = std::make_unique<IndicatorRecorder>(context.cluster, model, record)});
  };
  Simulation(spec, inputs, {"", "", make}).run();
  return record;
}

}  // namespace egret
