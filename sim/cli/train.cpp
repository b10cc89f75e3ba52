#include <iostream>

#include "sim/cli/command.hpp"
#include "sim/study/train/train.hpp"

namespace egret {
namespace {

struct TrainFlags {
  RunOptions shared;
  std::string out;
  std::string window = "0:70";
  std::string validation;
  std::string method = "adagrad";
  double rate = 0.1;
  int epochs = 10;
  std::optional<double> worst_error;
  std::optional<double> mean_error;
  bool no_plots = false;
  bool programs = false;
};

neurofuzzy::TrainingOptions training_options(const TrainFlags& flags, std::uint64_t seed) {
  const std::size_t method = index_of_name("method", flags.method, neurofuzzy::method_names());
  const auto require_positive = [](const char* flag, double value, double most) {
    if (value > 0 && value <= most) return;
    throw InputError("{} {}: give a number above 0 and at most {}", flag, value, most);
  };
  require_positive("--rate", flags.rate, 1);
  require_positive("--worst-error", flags.worst_error.value_or(1), 100);
  require_positive("--mean-error", flags.mean_error.value_or(1), 100);
  return {
      {static_cast<neurofuzzy::Method>(method), flags.rate}, flags.epochs, flags.worst_error, flags.mean_error, seed};
}

int train_model(const TrainFlags& flags) {
  if (flags.programs) {
    const RunSpec run = flags.shared.spec_without_workload();
    train_on_programs(run, flags.out, std::cout);
    report_unread(run.settings);
    return kExitDone;
  }
  const RunSpec run = flags.shared.spec();
  const JobWindow training = JobWindow::parse("--window", flags.window);
  const JobWindow validation =
      flags.validation.empty() ? JobWindow{training.to, 100} : JobWindow::parse("--validation", flags.validation);
  ProgressListener bar = progress_bar("replay");
  const auto progress = [&](std::size_t done, std::size_t total) {
    if (done == total) bar = nullptr;
    if (bar) bar(done, total);
  };
  const TrainingSpec spec{run, training, validation, training_options(flags, run.seed), flags.out, !flags.no_plots};
  train_on_log(spec, progress, std::cout);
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
  add_option(command, "--rate", "ETA", flags.rate, "Learning rate, at most 1 (default: 0.1)");
  add_number(command, "--epochs", flags.epochs, "The most passes over the examples (default: 10)", 1, 100'000);
  add_option(command, "--worst-error", "EPSILON", flags.worst_error, "Stop once every example's error is below this");
  add_option(command, "--mean-error", "EPSILON", flags.mean_error, "Stop once the mean squared error is below this");
  command.add_flag("--no-plots", flags.no_plots, "Draw nothing");
  command.add_flag("--programs", flags.programs, "Train the model for program workloads, on generated programs")
      ->excludes("--workload", "--placement", "--window", "--validation", "--method", "--rate", "--epochs",
                 "--worst-error", "--mean-error")
      ->needs("--platform");
}

const bool kTrainRegistered = register_command(
    {.name = "train",
     .summary = "Train the neuro-fuzzy classifier on a log",
     .examples = {"egret train --workload demo.swf --out trained.json",
                  "egret train --workload demo.swf --window 0:50 --method backprop --mean-error 0.1 --out paper.json",
                  "egret train --workload demo.swf --set policy.model=trained.json --out further.json",
                  "egret train --programs --platform hybrid.json --set programs.training_size=20 --out resources.json"},
     .define = with_flags(define_train, train_model)});

}  // namespace
}  // namespace egret
