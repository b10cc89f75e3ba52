#include <iostream>

#include "sim/cli/command.hpp"
#include "sim/study/train/train.hpp"

namespace egret {
namespace {

struct TrainFlags {
  RunOptions shared;
  std::string out;
  std::string window;
  std::string validation;
  std::string method = "adagrad";
  std::optional<double> rate;
  int epochs = 0;
  std::optional<double> worst_error;
  std::optional<double> mean_error;
  bool no_plots = false;
  bool resources = false;
};

neurofuzzy::TrainingOptions training_options(const TrainFlags& flags, bool is_for_programs, std::uint64_t seed) {
  const std::size_t method = index_of_name("method", flags.method, neurofuzzy::method_names());
  const auto require_positive = [](const char* flag, double value, double most) {
    if (value > 0 && value <= most) return;
    throw InputError("{} {}: give a number above 0 and at most {}", flag, value, most);
  };
  const bool is_papers = static_cast<neurofuzzy::Method>(method) == neurofuzzy::Method::kBackprop;
  const double rate = flags.rate.value_or(is_for_programs && !is_papers ? 2 : 0.1);
  require_positive("--rate", rate, is_for_programs ? 10 : 1);
  require_positive("--worst-error", flags.worst_error.value_or(1), 100);
  require_positive("--mean-error", flags.mean_error.value_or(1), 100);
  neurofuzzy::LearningOptions learning{static_cast<neurofuzzy::Method>(method), rate};
  if (is_for_programs) learning.shape_share = 0.01;
  return {learning,
          flags.epochs > 0  ? flags.epochs
          : is_for_programs ? 40
                            : 10,
          flags.worst_error, flags.mean_error, seed};
}

int train_model(const TrainFlags& flags) {
  RunSpec run = flags.resources ? flags.shared.spec_without_workload() : flags.shared.spec();
  if (run.workload.empty()) {
    if (!run.platform)
      throw InputError("give your own programs or log to --workload, or --platform to generate programs for");
    if (!flags.window.empty() || !flags.validation.empty())
      throw InputError(
          "--window and --validation divide a workload; for generated programs set programs.training_size");
    const TrainingSpec spec{run, {}, {}, training_options(flags, true, run.seed), flags.out};
    train_on_programs(spec, nullptr, std::cout);
    report_unread(spec.run.settings);
    return kExitDone;
  }
  const JobWindow training = JobWindow::parse("--window", flags.window.empty() ? "0:70" : flags.window);
  const JobWindow validation =
      flags.validation.empty() ? JobWindow{training.to, 100} : JobWindow::parse("--validation", flags.validation);
  ProgressListener bar = progress_bar("replay");
  const auto progress = [&](std::size_t done, std::size_t total) {
    if (done == total) bar = nullptr;
    if (bar) bar(done, total);
  };
  Inputs inputs = load_inputs_to_learn_from(run, flags.resources);
  const bool has_programs = inputs.workload.programs != nullptr;
  const TrainingSpec spec{run,       training,        validation,     training_options(flags, has_programs, run.seed),
                          flags.out, !flags.no_plots, flags.resources};
  has_programs ? train_on_programs(spec, &inputs, std::cout) : train_on_log(spec, inputs, progress, std::cout);
  report_unread(spec.run.settings);
  return kExitDone;
}

void define_train(CLI::App& command, TrainFlags& flags) {
  flags.shared.add_to(command);
  add_option(command, "--out", "FILE", flags.out, "File for the model; its learning curve and plots go beside it")
      ->required();
  add_option(command, "--window", "FROM:TO", flags.window,
             "The jobs to train on, in percent of the log (default: 0:70)");
  add_option(command, "--validation", "FROM:TO", flags.validation, "Later jobs to validate on (default: all the rest)");
  add_option(command, "--method", "NAME", flags.method, "adagrad (default), or the paper's backprop");
  add_option(command, "--rate", "ETA", flags.rate, "Learning rate (default: 0.1; for programs under adagrad, 2)");
  add_number(command, "--epochs", flags.epochs, "The most passes over the examples (default: 10; for programs, 40)", 1,
             100'000);
  add_option(command, "--worst-error", "EPSILON", flags.worst_error, "Stop once every example's error is below this");
  add_option(command, "--mean-error", "EPSILON", flags.mean_error, "Stop once the mean squared error is below this");
  command.add_flag("--no-plots", flags.no_plots, "Draw nothing");
  command.add_flag("--resources,--programs", flags.resources,
                   "Train the choice of resources: of a log's sizes, or without --workload of generated programs");
}

const bool kTrainRegistered = register_command(
    {.name = "train",
     .summary = "Train a neuro-fuzzy classifier on a log or on programs",
     .examples =
         {"egret train --workload demo.swf --out trained.json",
          "egret train --workload demo.swf --window 0:50 --method backprop --mean-error 0.1 --out paper.json",
          "egret train --workload demo.swf --set policy.model=trained.json --out further.json",
          "egret train --resources --workload demo.swf --out sizes.json",
          "egret train --resources --platform hybrid.json --set programs.training_size=20 --out resources.json"},
     .define = with_flags(define_train, train_model)});

}  // namespace
}  // namespace egret
