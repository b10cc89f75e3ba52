#include "sim/study/train/train.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ostream>
#include <vector>

#include "models/core/error.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "sim/run/manifest.hpp"
#include "sim/run/run.hpp"
#include "sim/run/text_table.hpp"
#include "sim/run/transaction.hpp"
#include "sim/simgrid/simulation.hpp"
#include "sim/study/train/model_document.hpp"
#include "sim/text/cells.hpp"
#include "sim/workload/transform/selection.hpp"

namespace egret {
namespace {

using neurofuzzy::Epoch;
using neurofuzzy::Errors;
using neurofuzzy::Model;
using neurofuzzy::TrainingHistory;

struct LogSample {
  std::vector<neurofuzzy::Example> examples;  ///< In the order in which their jobs ended.
  std::string jobs;                           ///< Such as "jobs 1 to 700 of 1000".
};

struct LogExamples {
  LogSample training;
  LogSample validation;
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

/// Replays the workload under neuro-fuzzy, which a process can do once. Each job gives an example: its evaluations when
/// it started, and how it ended. A job that ended after the validation window began is left out of the training.
LogExamples collect_examples(const TrainingSpec& spec, Inputs& inputs, const fuzzy::EvaluationModel& evaluation,
                             const ProgressListener& progress) {
  const std::vector<Job>& jobs = inputs.workload.jobs;
  const JobRange to_learn(spec.training, jobs.size());
  const JobRange to_check(spec.validation, jobs.size());
  const Seconds horizon = to_check.first < jobs.size() ? jobs[to_check.first].request.submit : kNever;

  LogExamples found{{{}, to_learn.text}, {{}, to_check.text}};
  const auto keep = [&](JobId id, Seconds finish, const neurofuzzy::Example& example) {
    if (to_check.contains(id) || (to_learn.contains(id) && finish <= horizon))
      (to_check.contains(id) ? found.validation : found.training).examples.push_back(example);
  };
  const ExampleSink sink = [&](const RunningJob& job, Seconds finish, auto indicators, auto targets) {
    keep(job.request->id, finish, {evaluation.evaluate(indicators), {targets.begin(), targets.end()}});
  };
  const auto make = [&](PolicyContext& context) {
    if (spec.is_for_sizes) context.size_lessons = keep;
    return make_neuro_fuzzy_policy(context, spec.is_for_sizes ? nullptr : sink);
  };
  Simulation(spec.run, inputs, {"", "", make, {.classifies_sizes = true}}).run(progress);
  progress(jobs.size(), jobs.size());
  return found;
}

std::string epoch_line(const Epoch& epoch) {
  return fmt::format("{:5}  {:14.5f}  {:13.5f}  {:16.5f}\n", epoch.number, epoch.training.mean, epoch.training.worst,
                     epoch.validation->mean);
}

/// Each output's validation error before and after.
std::string validation_table(const std::vector<std::string>& outputs, const TrainingHistory& history) {
  const auto cell = [](const std::optional<double>& error) {
    return error ? fmt::format("{:.5f}", *error) : "no data";
  };
  std::vector<std::vector<std::string>> rows{{"validation error", "before", "after"}};
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    rows.push_back({outputs[i], cell(history.epochs.front().validation->by_output[i]),
                    cell(history.epochs.back().validation->by_output[i])});
  }
  return text_table(rows, "<>>");
}

std::string learning_curve_csv(const std::vector<std::string>& outputs, const TrainingHistory& history) {
  std::string text = "epoch,sample,mean_error,worst_error,";
  for (const std::string& output : outputs) text += output + ',';
  text += "format_version\n";
  const auto add_row = [&](int epoch, const char* sample, const Errors& errors) {
    text += fmt::format("{},{},{},{},", epoch, sample, errors.mean, errors.worst);
    for (const auto& error : errors.by_output) text += error ? fmt::format("{},", *error) : ",";
    text += "1\n";
  };
  for (const Epoch& epoch : history.epochs) {
    add_row(epoch.number, "training", epoch.training);
    add_row(epoch.number, "validation", *epoch.validation);
  }
  return text;
}

/// The "curves" of scripts/egret/model_plots.py.
std::string learning_curve_json(const std::vector<std::string>& outputs, const TrainingHistory& history) {
  namespace json = fuzzy::json_text;
  std::vector<std::string> curves;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    std::vector<std::string> training, validation;
    for (const Epoch& epoch : history.epochs) {
      if (const auto error = epoch.training.by_output[i]) training.push_back(json::number(*error));
      if (const auto error = epoch.validation->by_output[i]) validation.push_back(json::number(*error));
    }
    curves.push_back(json::object({{"output", json::text(outputs[i])},
                                   {"training", json::list(training)},
                                   {"validation", json::list(validation)}}));
  }
  return json::list(curves);
}

/// Epochs 0 to 10, then 20, 30, ..., 100, 200 and so on.
bool is_epoch_shown(int epoch) {
  while (epoch > 10 && epoch % 10 == 0) epoch /= 10;
  return epoch <= 10;
}

std::string stop_text(const TrainingHistory& history, const neurofuzzy::TrainingOptions& options) {
  const std::string epochs = counted(history.epochs.back().number, "epoch");
  if (history.stop == neurofuzzy::StopReason::kWorstError) {
    return fmt::format("Stopped after {}: every example's error is below {}.", epochs, *options.worst_error);
  }
  if (history.stop == neurofuzzy::StopReason::kMeanError) {
    return fmt::format("Stopped after {}: the mean error is below {}.", epochs, *options.mean_error);
  }
  return fmt::format("Stopped after {}{}.", epochs,
                     options.worst_error || options.mean_error ? ", short of the error asked for" : "");
}

/// Such as "trained.learning.png" beside "trained.json".
std::filesystem::path beside_model(std::filesystem::path model, const char* ending) {
  if (model.extension() == ".json") model.replace_extension();
  return model += ending;
}

std::vector<ModelPicture> training_pictures(const std::filesystem::path& model) {
  return {{"learning", beside_model(model, ".learning.png")}, {"terms", beside_model(model, ".terms.png")}};
}

/// The curve and the plots of an earlier model must not pass for those of the one that replaces it.
void withdraw_companions(const std::filesystem::path& model) {
  Transaction changes;
  const auto withdraw = [&](const std::filesystem::path& file, FileKind kind) {
    if (is_own_file(file, kind)) changes.remove(file.parent_path(), file.filename());
  };
  withdraw(beside_model(model, ".learning.csv"), FileKind::kLearningCurve);
  for (const ModelPicture& picture : training_pictures(model)) withdraw(picture.file, FileKind::kPicture);
  changes.keep();
}

void require_examples(const TrainingSpec& spec, const LogExamples& found) {
  if (found.training.examples.empty()) {
    throw InputError(
        "{}: no job of the training window ends before the validation begins; widen --window, or use a longer log",
        spec.run.workload);
  }
  if (found.validation.examples.empty()) {
    throw InputError("{}: no job of the validation window ran; widen --validation, or use a longer log",
                     spec.run.workload);
  }
}

TrainingHistory train_aloud(Model& model, const LogExamples& found, const TrainingSpec& spec, std::ostream& log) {
  log << fmt::format("Training on {} from {}, validating on {} from {}\n\n",
                     counted(found.training.examples.size(), "example"), found.training.jobs,
                     readable_number(static_cast<double>(found.validation.examples.size())), found.validation.jobs)
      << "epoch  training error  worst example  validation error\n";
  const auto show = [&](const Epoch& epoch) {
    if (is_epoch_shown(epoch.number)) log << epoch_line(epoch) << std::flush;
  };
  TrainingHistory history =
      train(model.classifier, found.training.examples, found.validation.examples, spec.options, show);
  if (!is_epoch_shown(history.epochs.back().number)) log << epoch_line(history.epochs.back());
  log << stop_text(history, spec.options) << "\n\n"
      << validation_table(model.classifier.architecture().outputs, history) << '\n';
  if (history.epochs.back().validation->mean > history.epochs.front().validation->mean) {
    log << "Note: training raised the validation error; try a lower --rate, or fewer --epochs.\n";
  }
  return history;
}

/// The model is safe by now, so a missing Python side costs only the pictures.
void plot_training(const Model& initial, const Model& trained, const TrainingHistory& history,
                   const std::filesystem::path& out, std::ostream& log) {
  const std::vector<ModelPicture> pictures = training_pictures(out);
  try {
    if (!draw_model_pictures({{"initial", to_json_text(initial.classifier)},
                              {"classifier", to_json_text(trained.classifier)},
                              {"curves", learning_curve_json(trained.classifier.architecture().outputs, history)}},
                             pictures)) {
      throw InputError("Python failed");
    }
    log << fmt::format("Its plots are {} and {}\n", pictures[0].file.string(), pictures[1].file.string());
  } catch (const InputError& error) {
    log << fmt::format("There are no plots: {}\n", error.what());
  }
}

}  // namespace

Inputs load_inputs_to_learn_from(RunSpec& spec, bool wants_flexible) {
  validate(spec);
  if (!wants_flexible && replaces_predictor(spec.settings))
    throw InputError("policy.predictor or policy.predictions replaces the model that is to learn; leave it out");
  Inputs inputs = load_inputs(spec, load_platform);
  if (wants_flexible && !inputs.workload.programs && inputs.workload.flexibility.empty()) {
    spec.settings.set("workload.moldable", "1");
    draw_flexible_jobs(inputs.workload, spec.settings, spec.seed);
  }
  return inputs;
}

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

void train_on_log(const TrainingSpec& spec, Inputs& inputs, const ProgressListener& progress, std::ostream& log) {
  if (spec.training.to == 100) throw InputError("--window leaves no later jobs to validate on; end it below 100");
  if (spec.validation.from < spec.training.to) {
    throw InputError("--validation must come after the training; begin it at {} or later", spec.training.to);
  }
  const Model initial = spec.is_for_sizes ? starting_size_model(spec.run.settings) : starting_model(spec.run.settings);
  const Parameter<std::string>& parameter = spec.is_for_sizes ? kSizeModel : kStartingModel;
  const std::string hash = input_hash(spec.run.workload).value_or("");
  refuse_overwriting(spec.out, spec.run);
  SingleFile model_file(spec.out, FileKind::kModel);
  SingleFile curve_file(beside_model(spec.out, ".learning.csv"), FileKind::kLearningCurve);
  for (const ModelPicture& picture : training_pictures(spec.out)) {
    if (spec.plots)
      SingleFile::claim(picture.file, FileKind::kPicture);  // Refused now, rather than after the training.
  }
  const LogExamples found = collect_examples(spec, inputs, initial.evaluation, progress);
  require_examples(spec, found);

  Model model = initial;
  const TrainingHistory history = train_aloud(model, found, spec, log);
  if (!hash.empty() && std::ranges::count(initial.trained_on, hash, &neurofuzzy::TrainingRecord::sha256) > 0) {
    log << "Note: the starting model was trained on this log before, so it may have seen the validation jobs.\n";
  }
  if (!spec.run.settings.find(parameter))
    model.description = fmt::format("Egret's {} classifier, after training.", spec.is_for_sizes ? "size" : "job");
  model.trained_on.push_back({std::filesystem::path(spec.run.workload).filename(), hash,
                              found.training.jobs + workload_settings_text(spec.run),
                              neurofuzzy::method_names()[static_cast<int>(spec.options.learning.method)],
                              std::ssize(found.training.examples), history.epochs.back().number});
  {
    const Uninterrupted whole;
    commit_text(model_file, to_json_text(model));
    withdraw_companions(spec.out);
    commit_text(curve_file, learning_curve_csv(model.classifier.architecture().outputs, history));
  }
  log << fmt::format("The model is in {0}; use it with --policy neuro-fuzzy --set {1}={0}\n", spec.out.string(),
                     parameter.name())
      << std::flush;
  if (spec.plots) plot_training(initial, model, history, spec.out, log);
}

void train_on_programs(const TrainingSpec& spec, const Inputs* inputs, std::ostream& log) {
  refuse_overwriting(spec.out, spec.run);
  SingleFile model_file(spec.out, FileKind::kModel);
  const std::shared_ptr<Platform> platform =
      inputs != nullptr ? inputs->platform
                        : load_platform(PlatformFile::read(spec.run.platform.value()), spec.run.settings);
  const ProgramSet* const own = inputs != nullptr ? inputs->workload.programs.get() : nullptr;
  commit_text(model_file, train_resource_model(*Hosts::of(platform), spec, own, log));
  withdraw_companions(spec.out);
  log << fmt::format("The model is in {0}; use it with --set programs.model={0}\n", spec.out.string());
}

}  // namespace egret
