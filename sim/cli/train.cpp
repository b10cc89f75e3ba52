#include <algorithm>
#include <iostream>
#include <memory>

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
  const std::vector<std::string> methods = neurofuzzy::method_names();
  const auto method = std::ranges::find(methods, flags.method);
  if (method == methods.end()) throw InputError("{}", unknown_name("method", flags.method, methods));
  const auto require_positive = [](const char* flag, double value, double most) {
    if (value > 0 && value <= most) return;
    throw InputError("{} {}: give a number above 0 and at most {}", flag, value, most);
  };
  require_positive("--rate", flags.rate, 1);
  require_positive("--worst-error", flags.worst_error.value_or(1), 100);
  require_positive("--mean-error", flags.mean_error.value_or(1), 100);
  return {{static_cast<neurofuzzy::Method>(method - methods.begin()), flags.rate},
          flags.epochs,
          flags.worst_error,
          flags.mean_error,
          seed};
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
  std::optional<ProgressBar> bar(std::in_place, "replay");
  const auto progress = [&](std::size_t done, std::size_t total) {
    if (done == total) bar.reset();
    if (bar) bar->show(done, total);
  };
  const TrainingSpec spec{run, training, validation, training_options(flags, run.seed), flags.out, !flags.no_plots};
  train_on_log(spec, progress, std::cout);
  report_unread(spec.run.settings);
  return kExitDone;
}

Action define_train(CLI::App& command) {
  const auto flags = std::make_shared<TrainFlags>();
  flags->shared.add_to(command);
  command.add_option("--out", flags->out, "File for the model; its learning curve and plots go beside it")
      ->type_name("FILE")
      ->required();
  command.add_option("--window", flags->window, "The jobs to train on, in percent of the log (default: 0:70)")
      ->type_name("FROM:TO");
  command.add_option("--validation", flags->validation, "Later jobs to validate on (default: all the rest)")
      ->type_name("FROM:TO");
  command.add_option("--method", flags->method, "adagrad (default), or the paper's backprop")->type_name("NAME");
  command.add_option("--rate", flags->rate, "Learning rate, at most 1 (default: 0.1)")->type_name("ETA");
  command.add_option("--epochs", flags->epochs, "The most passes over the examples (default: 10)")
      ->type_name("N")
      ->transform(number_from_to(1, 100'000));
  command.add_option("--worst-error", flags->worst_error, "Stop once every example's error is below this")
      ->type_name("EPSILON");
  command.add_option("--mean-error", flags->mean_error, "Stop once the mean squared error is below this")
      ->type_name("EPSILON");
  command.add_flag("--no-plots", flags->no_plots, "Draw nothing");
  command.add_flag("--programs", flags->programs, "Train the model for program workloads, on generated programs")
      ->excludes("--workload", "--placement", "--window", "--validation", "--method", "--rate", "--epochs",
                 "--worst-error", "--mean-error")
      ->needs("--platform");
  return [flags] { return train_model(*flags); };
}

const bool kTrainRegistered = register_command(
    {.name = "train",
     .summary = "Train the neuro-fuzzy classifier on a log",
     .examples = {"egret train --workload demo.swf --out trained.json",
                  "egret train --workload demo.swf --window 0:50 --method backprop --mean-error 0.1 --out paper.json",
                  "egret train --workload demo.swf --set policy.model=trained.json --out further.json",
                  "egret train --programs --platform hybrid.json --set programs.training_size=20 --out resources.json"},
     .define = define_train});

}  // namespace
}  // namespace egret
