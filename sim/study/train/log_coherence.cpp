#include "models/core/error.hpp"
#include "models/fuzzy/coherence.hpp"
#include "models/fuzzy/evaluation_model.hpp"
#include "models/policies/fuzzy/indicators.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/text_table.hpp"
#include "sim/study/train/model_document.hpp"
#include "sim/study/train/train.hpp"

namespace egret {
namespace {

std::string coherence_table(const std::vector<fuzzy::PairEstimate>& pairs) {
  std::vector<std::vector<std::string>> rows{{"subset", "part", "part", "jobs", "before", "measured"}};
  for (const auto& [subset, first, second, observations, before, after] : pairs) {
    rows.push_back({subset, first, second, readable_number(static_cast<double>(observations)),
                    fmt::format("{:.3f}", before), after ? fmt::format("{:.3f}", *after) : "no data"});
  }
  return text_table(rows, "<<<>>>");
}

}  // namespace

std::string estimate_log_coherence(const std::string& file, const RunSpec& spec, const std::filesystem::path& out) {
  ModelDocument document = ModelDocument::load(file, Indicators::names());
  if (!document.evaluation) throw InputError("{}: it has no evaluation model; name one that has", file);
  refuse_overwriting(out, spec);
  StagedFile new_file(out, FileKind::kModel, {file});
  const auto observations = collect_indicators(spec, *document.evaluation);
  const auto [measured, pairs] = fuzzy::estimate_coherence(*document.evaluation, observations);

  const std::string log_name = std::filesystem::path(spec.workload).filename();
  const std::string jobs = counted(observations.size(), "job") + workload_settings_text(spec);
  const std::string& before = measured.description();
  const fuzzy::EvaluationModel model(measured.characteristics(), measured.indicators(),
                                     fmt::format("{}{}Its coherence has since been measured on {}, {}.", before,
                                                 before.empty() ? "" : " ", log_name, jobs));
  if (document.classifiers.empty()) {
    new_file.commit(to_json_text(model) + '\n');
  } else {
    document.trained_on.push_back(
        {log_name, input_hash(spec.workload).value_or(""), jobs, "rank correlation", std::ssize(observations), 1});
    new_file.commit(
        to_json_text(neurofuzzy::Model{model, document.classifiers.front().second, document.description,
                                       document.trained_on, document.combination, document.trial_combination}));
  }
  return fmt::format("{}\n{}\nThe new model is in {}\n", coherence_table(pairs), describe(model), out.string());
}

}  // namespace egret
