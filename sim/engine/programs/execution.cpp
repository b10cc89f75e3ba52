#include "sim/engine/programs/execution.hpp"

#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>

#include "models/core/random.hpp"
#include "sim/engine/programs/program_report.hpp"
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

}  // namespace

ProgramExecution::ProgramExecution(Scheduler& scheduler, EnergyMeter* meter)
    : scheduler_(scheduler),
      programs_(*scheduler.workload().programs),
      meter_(meter),
      requests_(scheduler.machine().cluster(), scheduler.spec().settings),
      runner_(scheduler.loop(), scheduler.machine().cluster(), scheduler.spec().settings.get(kProgramsNetwork)),
      work_factors_(draw_work_factors(scheduler.spec(), scheduler.workload().jobs.size())),
      input_times_(scheduler.workload().jobs.size()) {
  if (const int classes = scheduler.machine().cluster().class_count(); classes > program::kMaxClasses) {
    throw InputError("programs choose among at most {} node classes, and the platform has {}; merge similar ones",
                     program::kMaxClasses, classes);
  }
  scheduler.platform().build_network();
  if (scheduler.spec().settings.get(kProgramsNetwork)) use_network_settings(scheduler.spec().settings);
}

bool ProgramExecution::admit(JobRequest& job) {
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
  return true;
}

bool ProgramExecution::begin(const RunningJob& job) {
  const JobId id = job.request->id;
  const ProgramRun* run = programs_.find_run(id);
  if (run == nullptr) return false;
  program::Subprogram subprogram = *programs_.find_subprogram(id);
  subprogram.work *= work_factors_[id];
  subprogram.core_seconds *= work_factors_[id];
  const Outcome& outcome = scheduler_.outcome();
  std::vector<SubprogramRunner::Source> sources;
  for (const auto& [from, bytes] : subprogram.inputs) {
    const CoreId first_core = outcome.cores(outcome.records[run->first_job + from]).front().begin;
    sources.push_back({scheduler_.machine().cluster().node_of_core(first_core), bytes});
  }
  runner_.start(id, std::move(subprogram), job.cores, sources, [this, id](const SubprogramRunner::Account& account) {
    settle(id, account);
    scheduler_.finished(id);
  });
  return true;
}

bool ProgramExecution::kills_at_limit(const RunningJob& job) const {
  return programs_.find_subprogram(job.request->id)->limit.has_value();
}

void ProgramExecution::abort(const RunningJob& job) { settle(job.request->id, runner_.abort(job.request->id)); }

void ProgramExecution::settle(JobId job, const SubprogramRunner::Account& account) {
  input_times_[job] = account.input_time;
  if (meter_ != nullptr) meter_->set_active_joules(job, account.active_joules);
}

void ProgramExecution::report(Outcome& outcome) {
  outcome.columns["input_time"] = std::move(input_times_);
  report_programs(scheduler_.workload(), scheduler_.machine().cluster(), outcome);
}

}  // namespace egret
