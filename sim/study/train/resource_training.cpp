#include <algorithm>
#include <numeric>
#include <ostream>

#include "models/core/error.hpp"
#include "models/presets/presets.hpp"
#include "models/program/characteristics.hpp"
#include "models/program/resources.hpp"
#include "sim/platform/description.hpp"
#include "sim/simgrid/jobs/executions.hpp"
#include "sim/study/train/train.hpp"
#include "sim/workload/programs/load.hpp"

namespace egret {
namespace {

const Parameter<std::int64_t> kTrainingPrograms(
    {.name = "programs.training_size",
     .help = "Programs that 'egret train --resources' learns from. It is tested "
             "on half as many others.",
     .fallback = 1000,
     .min = 10,
     .max = 4000,
     .used_by = "by 'egret train --resources' with no workload"});
const Parameter<bool> kTrainOnIndicators(
    {.name = "programs.training_indicators",
     .help = "Train rules on a subprogram's own indicators too. With false, only the "
             "five characteristics of its program count.",
     .fallback = true,
     .used_by = "by 'egret train --resources' with no workload"});

constexpr double kLeastExampleWeight = 0.2;

/// A subprogram that fits the cluster, as the classifier sees it and as the simulator measured it.
struct LabelledSubprogram {
  std::size_t index;
  std::vector<fuzzy::Interval> inputs;
  SizingRuns trials;
};

struct LabelledProgram {
  program::Program description;
  std::vector<LabelledSubprogram> subprograms{};
};

/// Two grids of rules: the paper's on the five characteristics, and a finer one on the indicators.
neurofuzzy::Architecture resource_architecture(bool with_indicators) {
  neurofuzzy::Architecture characteristics;
  neurofuzzy::Architecture indicators;
  for (const std::string_view name : program::kCharacteristicNames)
    characteristics.inputs.push_back({std::string(name)});
  for (const std::string_view name : program::kIndicatorNames)
    indicators.inputs.push_back({std::string(name), {"very-low", "low", "high", "very-high"}});

  neurofuzzy::Architecture both{.inputs = characteristics.inputs,
                                .outputs = {program::kResourceNames.begin(), program::kResourceNames.end()},
                                .normalize = true};
  both.inputs.insert(both.inputs.end(), indicators.inputs.begin(), indicators.inputs.end());
  for (int rule = 0; rule < characteristics.rule_count(); ++rule)
    both.listed_rules.push_back(characteristics.premise(rule));
  for (int rule = 0; with_indicators && rule < indicators.rule_count(); ++rule) {
    for (auto& condition : both.listed_rules.emplace_back(indicators.premise(rule)))
      condition.input += characteristics.input_count();
  }
  return both;
}

std::vector<LabelledProgram> label_programs(std::vector<program::Program> programs, Hosts& hosts) {
  auto trials = try_all_shapes(programs, hosts);
  std::vector<LabelledProgram> labelled;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    LabelledProgram& next = labelled.emplace_back(LabelledProgram{std::move(programs[i])});
    const program::Characteristics characteristics = characteristics_of(next.description);
    for (std::size_t part = 0; part < trials[i].size(); ++part) {
      if (trials[i][part].shapes.empty()) continue;
      const program::Subprogram& subprogram = next.description.subprograms[part];
      next.subprograms.push_back(
          {part, classifier_inputs(characteristics, subprogram, hosts.platform().cluster().reference_speed()),
           std::move(trials[i][part])});
    }
  }
  return labelled;
}

/// How much is lost, as a share of the best, by taking the next best class. The weight of an example grows with it.
double stake_of(const SizingRuns& trials, std::size_t best, program::Goal goal) {
  constexpr double kHighestStake = 3;
  const double least = spent(trials.usages[best], goal);
  double stake = kHighestStake;
  for (std::size_t i = 0; i < trials.shapes.size() && least > 0; ++i) {
    if (trials.shapes[i].node_class != trials.shapes[best].node_class)
      stake = std::min(stake, spent(trials.usages[i], goal) / least - 1);
  }
  return std::max(stake, 0.0);
}

neurofuzzy::Classifier train_for_goal(std::span<const LabelledProgram> programs, const program::ResourceScale& scale,
                                      program::Goal goal, neurofuzzy::Classifier classifier,
                                      const neurofuzzy::TrainingOptions& options) {
  std::vector<neurofuzzy::Example> examples;
  for (const LabelledProgram& labelled : programs) {
    for (const auto& [index, inputs, trials] : labelled.subprograms) {
      const std::size_t best = best_usage(trials.usages, goal);
      const program::Resources resources = scale.resources_of(trials.shapes[best]);
      examples.push_back(
          {inputs, {resources.begin(), resources.end()}, kLeastExampleWeight + stake_of(trials, best, goal)});
    }
  }
  train(classifier, examples, {}, options);
  return classifier;
}

/// How far choices lie above the best, as shares of the best.
struct Excess {
  std::vector<double> of_subprograms;
  std::vector<double> of_programs;
};

/// A program takes the time of its critical path, and the sum of its subprograms' costs and energies.
double program_total(const program::Program& description, const std::vector<double>& spent, program::Goal goal) {
  return goal == program::Goal::kTime ? critical_path(description, spent).length
                                      : std::accumulate(spent.begin(), spent.end(), 0.0);
}

Excess measure_excess(std::span<const LabelledProgram> programs, const program::ResourceModel& model,
                      const program::ResourceScale& scale, program::Goal goal) {
  const auto excess_of = [](double chosen, double best) { return best > 0 ? chosen / best - 1 : 0; };
  Excess excess;
  for (const auto& [description, subprograms] : programs) {
    std::vector<double> chosen(description.subprograms.size());
    std::vector<double> best(description.subprograms.size());
    for (const auto& [index, inputs, trials] : subprograms) {
      const auto shape = scale.nearest_shape(description.subprograms[index], model.classify(inputs, goal), goal);
      const auto by_goal = [&](const program::Usage& usage) { return spent(usage, goal); };
      chosen[index] = by_goal(trials.usages[std::ranges::find(trials.shapes, *shape) - trials.shapes.begin()]);
      best[index] = by_goal(std::ranges::min(trials.usages, {}, by_goal));
      excess.of_subprograms.push_back(excess_of(chosen[index], best[index]));
    }
    if (subprograms.empty()) continue;
    excess.of_programs.push_back(
        excess_of(program_total(description, chosen, goal), program_total(description, best, goal)));
  }
  return excess;
}

std::string excess_row(std::string_view goal, Excess excess) {
  const auto mean = [](const std::vector<double>& shares) {
    return 100 * std::accumulate(shares.begin(), shares.end(), 0.0) / static_cast<double>(shares.size());
  };
  std::vector<double>& parts = excess.of_subprograms;
  std::ranges::sort(parts);
  return fmt::format("{:<8} {:>12.1f}% {:>15.1f}% {:>15.1f}% {:>9.1f}%\n", goal, mean(excess.of_programs), mean(parts),
                     100 * parts[parts.size() * 95 / 100], 100 * parts.back());
}

std::size_t count_labelled(std::span<const LabelledProgram> programs) {
  std::size_t count = 0;
  for (const LabelledProgram& labelled : programs) count += labelled.subprograms.size();
  return count;
}

/// The programs to learn from, and then those to test on.
struct ProgramSample {
  std::vector<program::Program> programs;
  std::size_t learned;
};

/// Neither stream is that of `egret generate`, so no generated workload holds a program that was trained on.
ProgramSample generated_sample(const RunSpec& run) {
  ProgramSample sample{{}, static_cast<std::size_t>(run.settings.get(kTrainingPrograms))};
  Random for_training = make_random(run.seed, "training programs");
  Random for_testing = make_random(run.seed, "held-out programs");
  while (sample.programs.size() < sample.learned + sample.learned / 2)
    sample.programs.push_back(random_program(sample.programs.size() < sample.learned ? for_training : for_testing));
  return sample;
}

/// Of the different programs, in the order in which the workload first names them. At least one is learned from.
ProgramSample own_sample(const std::vector<program::Program>& all, const TrainingSpec& spec) {
  const auto at = [&](double percent) {
    return all.begin() + std::llround(percent / 100 * static_cast<double>(all.size()));
  };
  const auto first = std::min(at(spec.training.from), all.end() - 1);
  const auto end = std::max(at(spec.training.to), first + 1);
  ProgramSample sample{{first, end}, static_cast<std::size_t>(end - first)};
  sample.programs.insert(sample.programs.end(), std::max(end, at(spec.validation.from)),
                         std::max(end, at(spec.validation.to)));
  return sample;
}

}  // namespace

std::string train_resource_model(Hosts& hosts, const TrainingSpec& spec, const ProgramSet* own, std::ostream& log) {
  const Settings& settings = spec.run.settings;
  use_network_settings(settings);
  auto [programs, size] = own != nullptr ? own_sample(own->descriptions, spec) : generated_sample(spec.run);
  const std::vector<LabelledProgram> labelled = label_programs(std::move(programs), hosts);
  const auto training = std::span(labelled).first(size);
  const auto held_out = std::span(labelled).subspan(size);
  if (count_labelled(training) == 0)
    throw InputError("no subprogram to learn from fits the platform; give its nodes more memory or cores");

  program::ResourceModel model;
  if (own != nullptr) {
    model = program::read_resource_model(load_file_or_preset(settings.find(kResourceModel), "resources-hybrid.json"));
  } else {
    model.classifiers.assign(program::kGoalNames.size(),
                             neurofuzzy::Classifier(resource_architecture(settings.get(kTrainOnIndicators))));
  }
  model.description = fmt::format("Trained{} on {} simulator-labelled subprograms of {} {}, with seed {}.",
                                  own != nullptr ? " further" : "", count_labelled(training), size,
                                  own != nullptr ? "of the workload's programs" : "generated programs", spec.run.seed);
  log << model.description << '\n';
  const bool is_tested = count_labelled(held_out) > 0;
  log << (is_tested ? fmt::format("Above the best of exhaustive search, on {} subprograms of {} other programs:\n"
                                  "strategy  program mean  subprogram mean  95th percentile      worst\n",
                                  count_labelled(held_out), held_out.size())
                    : "No other program is left to test it on.\n");
  const program::ResourceScale scale(hosts.platform().cluster());
  for (std::size_t index = 0; index < model.classifiers.size(); ++index) {
    const auto goal = static_cast<program::Goal>(index);
    model.classifiers[index] = train_for_goal(training, scale, goal, std::move(model.classifiers[index]), spec.options);
    if (is_tested) log << excess_row(program::kGoalNames[index], measure_excess(held_out, model, scale, goal));
  }
  return to_json_text(model);
}

}  // namespace egret
