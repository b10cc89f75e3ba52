#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>

#include "models/core/random.hpp"
#include "models/program/program_set.hpp"
#include "models/replay/runner.hpp"
#include "sim/platform/description.hpp"
#include "sim/simgrid/jobs/executions.hpp"

namespace egret {
namespace {

const Parameter<double> kWorkError(
    {.name = "programs.work_error",
     .help = "Makes descriptions inexact: a subprogram's true work is drawn log-uniformly "
             "between its described work divided by this and multiplied by this.",
     .fallback = 1,
     .min = 1,
     .max = 1000,
     .used_by = "on a workload of programs"});

std::vector<double> draw_work_factors(const RunSpec& spec, std::size_t count) {
  const double error = spec.settings.get(kWorkError);
  Random random = make_random(spec.seed, kWorkError.name());
  std::vector<double> factors(count);
  for (double& factor : factors) factor = std::pow(error, boost::random::uniform_real_distribution<>(-1, 1)(random));
  return factors;
}

class ProgramExecution final : public Execution {
 public:
  ProgramExecution(World& world, Activities& activities)
      : world_(world),
        cluster_(world.cluster),
        programs_(*world.workload().programs),
        requests_(cluster_, world.settings),
        scripts_{activities, cluster_, world.settings.get(kProgramsNetwork)},
        work_factors_(draw_work_factors(world.spec, world.workload().jobs.size())),
        input_times_(world.column("input_time")) {
    if (cluster_.class_count() > program::kMaxClasses) {
      throw InputError("programs choose among at most {} node classes, and the platform has {}; merge similar ones",
                       program::kMaxClasses, cluster_.class_count());
    }
    for (const NodeClass& nodes : cluster_.classes()) {
      if (nodes.accelerators == 0 || nodes.accelerator_speed > 0) continue;
      world.workload().notices.push_back(
          fmt::format("class {} has no accelerator_speed, so its accelerators speed up no program", quote(nodes.name)));
    }
    activities.hosts().build_with_routes();
    if (scripts_.uses_network) use_network_settings(world.settings);
  }

  bool admit(JobRequest& job) override {
    const ProgramRun* run = programs_.find_run(job.id);
    if (run == nullptr) return true;
    const program::Subprogram& subprogram = *programs_.find_subprogram(job.id);
    for (const program::Input& input : subprogram.inputs) {
      if (world_.outcome().records[run->first_job + input.from].state == JobState::kCompleted) continue;
      world_.reject(job.id, "a subprogram before it did not complete");
      return false;
    }
    world_.workload().jobs[job.id].run_time =
        work_factors_[job.id] * requests_.apply(subprogram, requests_.asked(subprogram, run->cores), job);
    if (cluster_.can_ever_run(job)) world_.set_time_alone(job.id, time_alone(job));
    return true;
  }

  std::optional<Script> script_for(const RunningJob& job) override {
    const ProgramRun* run = programs_.find_run(job.request->id);
    if (run == nullptr) return std::nullopt;
    const program::Subprogram subprogram = as_it_is(job.request->id);
    const Outcome& outcome = world_.outcome();
    std::vector<InputSource> sources;
    sources.reserve(subprogram.inputs.size());
    for (const auto& [from, bytes] : subprogram.inputs) {
      const CoreId first_core = outcome.cores(outcome.records[run->first_job + from]).front().begin;
      sources.push_back({cluster_.node_of_core(first_core), bytes});
    }
    return scripts_.make(subprogram, job.cores, sources);
  }

  void on_script_end(const RunningJob& job, const ScriptUse& use) override {
    input_times_[job.request->id] = use.input_time;
  }

  void report(Outcome& outcome) override { report_programs(world_.workload(), cluster_, outcome); }

 private:
  /// With its true work.
  program::Subprogram as_it_is(JobId job) const {
    program::Subprogram subprogram = *programs_.find_subprogram(job);
    subprogram.work *= work_factors_[job];
    subprogram.core_seconds *= work_factors_[job];
    return subprogram;
  }

  /// In the width that its user asks for, on the fastest class that the user allows.
  Seconds time_alone(const JobRequest& job) const {
    const Demand demand(job, cluster_, cluster_.by_speed());
    const ClassId id =
        demand.spans_classes() ? cluster_.slowest_of(demand.pools_by_speed().front()) : demand.classes().front();
    const program::Subprogram subprogram = as_it_is(job.id);
    return std::min(requests_.expected_time(subprogram, {id, job.cores}),
                    cluster_.duration(subprogram.limit.value_or(kNever), id));
  }

  World& world_;
  const Cluster& cluster_;
  const ProgramSet& programs_;
  SubprogramRequests requests_;
  SubprogramScripts scripts_;
  std::vector<double> work_factors_;  ///< By job: its true work over its described work.
  std::span<double> input_times_;     ///< By job.
};

}  // namespace

std::unique_ptr<Execution> make_program_execution(World& world, Activities& activities) {
  return std::make_unique<ProgramExecution>(world, activities);
}

}  // namespace egret
