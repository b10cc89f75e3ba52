#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/core/containers.hpp"
#include "models/neurofuzzy/explanation.hpp"
#include "models/policies/built_in.hpp"
#include "models/policies/lists/list_scheduling.hpp"
#include "models/presets/presets.hpp"
#include "models/program/resources.hpp"

namespace egret {
namespace {

using program::Goal;

const Parameter<std::string> kShapeChoice(
    {.name = "programs.choice",
     .help = "What proposes a subprogram's class and width under neuro-fuzzy: the classifier, a search over the "
             "estimates of all shapes, or the user's request.",
     .fallback = "classifier",
     .choices = {"classifier", "estimate", "request"},
     .used_by = "by neuro-fuzzy on a workload of programs"});

/// A program that waits for nothing now may still come to want the same cores. It counts this much.
constexpr double kShareOfRivals = 0.25;

Goal goal_of(const Settings& settings) {
  const std::string strategy = settings.get(kStrategy);
  if (strategy == "cost") return Goal::kCost;
  return strategy == "energy" || strategy == "carbon" ? Goal::kEnergy : Goal::kTime;
}

class CombinationRules final : public ListRules {
 public:
  explicit CombinationRules(const PolicyContext& context)
      : programs_(context),
        cluster_(context.cluster),
        goal_(goal_of(context.settings)),
        choice_(context.settings.get(kShapeChoice)),
        is_administered_(context.site != nullptr || context.settings.given().contains("administration.rules")),
        model_(choice_ == "classifier" ? program::read_resource_model(load_file_or_preset(
                                             context.settings.find(kResourceModel), "resources-hybrid.json"))
                                       : program::ResourceModel()),
        scale_(cluster_),
        ranks_(context),
        characteristics_(context.programs->descriptions.size()),
        output_bytes_(characteristics_.size()),
        uses_network_(context.settings.get(kProgramsNetwork)) {}

  /// The program with the least work left goes first. Its submission time is added, so that none waits for ever.
  Rank on_arrival(const JobRequest& job) override {
    const ProgramRun* run = programs_.run_of(job.id);
    if (run == nullptr) {
      ++present_;
      ++waiting_;
      return {job.submit + job.limit * job.cores / job.priority, 0};
    }
    const auto [entry, is_new] = progress_.try_emplace(run);
    Progress& progress = entry->second;
    if (is_new) {
      for (const auto& subprogram : programs_.program_of(*run).subprograms) progress.work_left += core_time(subprogram);
    }
    if (progress.jobs_waiting++ == 0) ++waiting_;
    if (progress.jobs_present++ == 0) ++present_;
    return {run->submit + progress.work_left / job.priority, -ranks_.of(job)};
  }

  void on_start(const JobRequest& job, const SizingOption& option) override {
    if (job.id >= classes_.size()) classes_.resize(job.id + 1);
    const ProgramRun* run = programs_.run_of(job.id);
    if (run == nullptr || --progress_[run].jobs_waiting == 0) --waiting_;
    classes_[job.id] = option.shape.node_class;
  }

  void on_finish(const JobRequest& job, const Ending& ending) override {
    const ProgramRun* run = programs_.run_of(job.id);
    if (run == nullptr || --progress_[run].jobs_present == 0) --present_;
    if (run != nullptr && !ending.interrupted) progress_[run].work_left -= core_time(*programs_.subprogram_of(job.id));
  }

  std::vector<SizingOption> options(const JobRequest& job, std::vector<SizingOption> asked) override {
    const ProgramRun* run = programs_.run_of(job.id);
    const auto proposal = run != nullptr ? propose(job.id, *run) : std::nullopt;
    if (!proposal) return most_frugal(std::move(asked));
    const program::Subprogram& subprogram = *programs_.subprogram_of(job.id);
    std::vector<SizingOption> offered;
    for (const program::Sizing shape : possible_shapes(subprogram, cluster_)) {
      if (is_administered_ && (shape.cores > job.cores || !contains(job.allowed_classes, shape.node_class))) continue;
      const Seconds time = programs_.requests().expected_time(subprogram, shape);
      if (subprogram.limit && time > cluster_.duration(*subprogram.limit, shape.node_class)) continue;
      if (is_alternative(shape, *proposal, subprogram)) offered.push_back(with_transfers({shape, time}, job.id, *run));
    }
    return offered.empty() ? most_frugal(std::move(asked)) : offered;
  }

  /// The job's own delay, and what it adds to that of each other program by filling its class.
  double penalty(const SizingOption& option, Seconds wait) const override {
    const double share =
        static_cast<double>(option.shape.cores) / cluster_.classes()[option.shape.node_class].total_cores();
    const int others = present_ - 1;
    const double rivals = kShareOfRivals * others + (1 - kShareOfRivals) * (waiting_ - 1);
    // A planned wait is only a lower bound, since the others' later subprograms may go first.
    return (1 + kShareOfRivals * others) * wait + option.time * (1 + rivals * share) + option.handover;
  }

  void explain(const JobRequest& job, Json& facts) override {
    const ProgramRun* run = programs_.run_of(job.id);
    if (run == nullptr) return;
    if (const auto proposal = propose(job.id, *run))
      facts["shape proposed for an idle cluster"] = shape_text(*proposal, cluster_);
    facts["other programs present"] = present_ - 1;
    if (choice_ != "classifier") return;
    const neurofuzzy::Classifier& classifier = model_.classifiers[static_cast<std::size_t>(goal_)];
    const std::vector<fuzzy::Interval> inputs = inputs_of(job.id, *run);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      facts[i < program::kCharacteristicNames.size() ? "evaluations" : "indicators"].push_back(
          {{"name", classifier.architecture().inputs[i].name}, {"low", inputs[i].low}, {"high", inputs[i].high}});
    }
    neurofuzzy::explain(classifier, inputs, facts);
  }

 private:
  struct Progress {
    Seconds work_left = 0;  ///< On one core at the reference speed.
    int jobs_waiting = 0;
    int jobs_present = 0;  ///< Waiting or running.
  };

  Seconds core_time(const program::Subprogram& subprogram) const {
    return subprogram.flops(cluster_.reference_speed()) / cluster_.reference_speed();
  }

  /// Data moves at the pace of the slower of two links, so the classes of a subprogram's neighbours matter too.
  SizingOption with_transfers(SizingOption option, JobId job, const ProgramRun& run) {
    if (!uses_network_) return option;
    const auto pace = [&](ClassId id) {
      const double bandwidth = cluster_.classes()[id].bandwidth;
      return bandwidth > 0 ? 1 / bandwidth : 0;
    };
    const double own = pace(option.shape.node_class);
    for (const auto& [from, bytes] : programs_.subprogram_of(job)->inputs)
      option.time += bytes * std::max(0.0, pace(classes_[run.first_job + from]) - own);
    option.handover = output_bytes(run)[job - run.first_job] * own;
    return option;
  }

  /// By subprogram.
  const std::vector<double>& output_bytes(const ProgramRun& run) {
    std::vector<double>& bytes = output_bytes_[run.description];
    if (!bytes.empty()) return bytes;
    const auto& subprograms = programs_.program_of(run).subprograms;
    bytes.resize(subprograms.size());
    for (const program::Subprogram& subprogram : subprograms) {
      for (const program::Input& input : subprogram.inputs) bytes[input.from] += input.bytes;
    }
    return bytes;
  }

  /// The shape for an idle cluster. Nothing: keep the user's request.
  std::optional<program::Sizing> propose(JobId job, const ProgramRun& run) {
    const program::Subprogram& subprogram = *programs_.subprogram_of(job);
    if (choice_ == "request") return std::nullopt;
    if (choice_ == "estimate") {
      const std::vector<program::Sizing> shapes = possible_shapes(subprogram, cluster_);
      if (shapes.empty()) return std::nullopt;
      const auto usage = [&](program::Sizing shape) { return estimate(subprogram, cluster_, shape); };
      return shapes[program::best_usage(map_to_vector(shapes, usage), goal_)];
    }
    return scale_.nearest_shape(subprogram, model_.classify(inputs_of(job, run), goal_), goal_);
  }

  std::vector<fuzzy::Interval> inputs_of(JobId job, const ProgramRun& run) {
    auto& characteristics = characteristics_[run.description];
    if (!characteristics) characteristics = characteristics_of(programs_.program_of(run));
    return classifier_inputs(*characteristics, *programs_.subprogram_of(job), cluster_.reference_speed());
  }

  /// How far the state of the cluster may move a subprogram from its proposal. Idle nodes draw power too, so for least
  /// energy it keeps its class, but takes the width that gets the cluster done soonest.
  bool is_alternative(program::Sizing shape, program::Sizing proposal, const program::Subprogram& subprogram) const {
    if (goal_ == Goal::kTime) return shape.cores <= proposal.cores;
    if (goal_ == Goal::kEnergy) return shape.node_class == proposal.node_class;
    return shape.cores <= proposal.cores &&
           estimate(subprogram, cluster_, shape).cost <= estimate(subprogram, cluster_, proposal).cost;
  }

  /// Of the classes that the user allows, those that cost least or draw least.
  std::vector<SizingOption> most_frugal(std::vector<SizingOption> asked) const {
    if (goal_ == Goal::kTime || asked.empty()) return asked;
    const auto expense = [&](const SizingOption& option) {
      const NodeClass& nodes = cluster_.classes()[option.shape.node_class];
      return option.time * (goal_ == Goal::kCost ? nodes.price : nodes.busy_watts) / nodes.cores;
    };
    const double least = expense(std::ranges::min(asked, {}, expense));
    std::erase_if(asked, [&](const SizingOption& option) { return expense(option) > least; });
    return asked;
  }

  ProgramView programs_;
  const Cluster& cluster_;
  Goal goal_;
  std::string choice_;
  bool is_administered_;  ///< Queue and user limits were checked on the request, so no shape may go beyond it.
  program::ResourceModel model_;
  program::ResourceScale scale_;
  ProgramRanks ranks_;
  std::vector<std::optional<program::Characteristics>> characteristics_;  ///< By description.
  std::vector<std::vector<double>> output_bytes_;                         ///< The same.
  bool uses_network_;
  std::vector<ClassId> classes_;  ///< By job: where it last started.
  std::unordered_map<const ProgramRun*, Progress> progress_;
  int present_ = 0;  ///< Programs and plain jobs that wait or run.
  int waiting_ = 0;  ///< Those of them that wait, wholly or in part.
};

}  // namespace

std::unique_ptr<Policy> make_combination(const PolicyContext& context) {
  return make_list_scheduling(context, std::make_unique<CombinationRules>(context));
}

}  // namespace egret
