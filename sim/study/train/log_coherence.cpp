#include "models/core/error.hpp"
#include "models/fuzzy/coherence.hpp"
#include "models/policies/backfill/backfilling.hpp"
#include "models/policies/fuzzy/indicators.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/text_table.hpp"
#include "sim/simgrid/simulation.hpp"
#include "sim/study/train/model_document.hpp"
#include "sim/study/train/train.hpp"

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

/// Replays the workload under EASY, and gives the indicators that the model uses as each job started.
std::vector<std::vector<fuzzy::Interval>> collect_indicators(RunSpec& spec, const fuzzy::EvaluationModel& model) {
  Inputs inputs = load_inputs_to_learn_from(spec, /*wants_flexible=*/false);
  if (inputs.workload.programs) throw InputError("{}: these are programs; give a log of jobs", spec.workload);
  std::vector<std::vector<fuzzy::Interval>> record;
  const auto make = [&](PolicyContext& context) {
    return make_backfilling(context.cluster,
                            {.predictor = std::make_unique<IndicatorRecorder>(context.cluster, model, record)});
  };
  Simulation(spec, inputs, {"", "", make}).run();
  return record;
}

std::string coherence_table(const std::vector<fuzzy::PairEstimate>& pairs) {
  std::vector<std::vector<std::string>> rows{{"subset", "part", "part", "jobs", "before", "measured"}};
  for (const auto& [subset, first, second, observations, before, after] : pairs) {
    rows.push_back({subset, first, second, readable_number(static_cast<double>(observations)),
                    fmt::format("{:.3f}", before), after ? fmt::format("{:.3f}", *after) : "no data"});
  }
  return text_table(rows, "<<<>>>");
}

}  // namespace

std::string estimate_log_coherence(const std::string& file, RunSpec& spec, const std::filesystem::path& out) {
  ModelDocument document = ModelDocument::load(file, Indicators::names());
  if (!document.evaluation) throw InputError("{}: it has no evaluation model; name one that has", file);
  refuse_overwriting(out, spec);
  SingleFile new_file(out, FileKind::kModel, {file});
  const auto observations = collect_indicators(spec, *document.evaluation);
  const auto [measured, pairs] = fuzzy::estimate_coherence(*document.evaluation, observations);

  const std::string log_name = std::filesystem::path(spec.workload).filename();
  const std::string jobs = counted(observations.size(), "job") + workload_settings_text(spec);
  const std::string& before = measured.description();
  const fuzzy::EvaluationModel model(measured.characteristics(), measured.indicators(),
                                     fmt::format("{}{}Its coherence has since been measured on {}, {}.", before,
                                                 before.empty() ? "" : " ", log_name, jobs));
  if (document.classifiers.empty()) {
    commit_text(new_file, to_json_text(model) + '\n');
  } else {
    document.trained_on.push_back(
        {log_name, input_hash(spec.workload).value_or(""), jobs, "rank correlation", std::ssize(observations), 1});
    commit_text(new_file,
                to_json_text(neurofuzzy::Model{model, document.classifiers.front().second, document.description,
                                               document.trained_on, document.combination, document.trial_combination}));
  }
  return fmt::format("{}\n{}\nThe new model is in {}\n", coherence_table(pairs), describe(model), out.string());
}

}  // namespace egret
