#include "sim/engine/programs/execution.hpp"

#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>

#include "models/core/random.hpp"
#include "models/program/program_set.hpp"
#include "models/program/requests.hpp"
#include "models/replay/runner.hpp"
#include "sim/engine/programs/program_report.hpp"
#include "sim/engine/programs/subprogram_script.hpp"
#include "sim/platform/description.hpp"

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
  ProgramExecution(Scheduler& scheduler, Activities& activities)
      : scheduler_(scheduler),
        cluster_(scheduler.machine().cluster()),
        programs_(*scheduler.workload().programs),
        requests_(cluster_, scheduler.spec().settings),
        scripts_{activities, cluster_, scheduler.spec().settings.get(kProgramsNetwork)},
        work_factors_(draw_work_factors(scheduler.spec(), scheduler.workload().jobs.size())),
        input_times_(scheduler.column("input_time")) {
    if (cluster_.class_count() > program::kMaxClasses) {
      throw InputError("programs choose among at most {} node classes, and the platform has {}; merge similar ones",
                       program::kMaxClasses, cluster_.class_count());
    }
    for (const NodeClass& nodes : cluster_.classes()) {
      if (nodes.accelerators == 0 || nodes.accelerator_speed > 0) continue;
      scheduler.workload().notices.push_back(
          fmt::format("class {} has no accelerator_speed, so its accelerators speed up no program", quote(nodes.name)));
    }
    scheduler.platform().build_network();
    if (scripts_.uses_network) use_network_settings(scheduler.spec().settings);
  }

  bool admit(JobRequest& job) override {
    const ProgramRun* run = programs_.find_run(job.id);
    if (run == nullptr) return true;
    const program::Subprogram& subprogram = *programs_.find_subprogram(job.id);
    for (const program::Input& input : subprogram.inputs) {
      if (scheduler_.outcome().records[run->first_job + input.from].state == JobState::kCompleted) continue;
      scheduler_.reject(job.id, "a subprogram before it did not complete");
      return false;
    }
    scheduler_.workload().jobs[job.id].run_time =
        work_factors_[job.id] * requests_.apply(subprogram, requests_.asked(subprogram, run->cores), job);
    if (cluster_.can_ever_run(job)) scheduler_.set_time_alone(job.id, time_alone(job));
    return true;
  }

  std::optional<Script> script_for(const RunningJob& job) override {
    const ProgramRun* run = programs_.find_run(job.request->id);
    if (run == nullptr) return std::nullopt;
    const program::Subprogram subprogram = as_it_is(job.request->id);
    const Outcome& outcome = scheduler_.outcome();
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

  void report(Outcome& outcome) override { report_programs(scheduler_.workload(), cluster_, outcome); }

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

  Scheduler& scheduler_;
  const Cluster& cluster_;
  const ProgramSet& programs_;
  SubprogramRequests requests_;
  SubprogramScripts scripts_;
  std::vector<double> work_factors_;  ///< By job: its true work over its described work.
  std::span<double> input_times_;     ///< By job.
};

}  // namespace

std::unique_ptr<Execution> make_program_execution(Scheduler& scheduler, Activities& activities) {
  return std::make_unique<ProgramExecution>(scheduler, activities);
}

}  // namespace egret
