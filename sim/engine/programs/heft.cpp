#include "sim/engine/programs/heft.hpp"

#include "models/program/tiered_form.hpp"

namespace egret {
namespace {

class HeftRules final : public ListRules {
 public:
  explicit HeftRules(Scheduler& scheduler) : workload_(scheduler.workload()), ranks_(scheduler) {}

  Rank on_arrival(const JobRequest& job) override {
    const ProgramRun* run = find_run(workload_, job.id);
    return {run != nullptr ? run->submit : job.submit, -ranks_.of(job)};
  }

  double penalty(const ShapeOption& option, Seconds wait) const override { return wait + option.time; }

 private:
  const Workload& workload_;
  UpwardRanks ranks_;
};

}  // namespace

UpwardRanks::UpwardRanks(Scheduler& scheduler)
    : workload_(scheduler.workload()),
      cluster_(scheduler.machine().cluster()),
      requests_(cluster_, scheduler.spec().settings) {
  double bandwidth = 0;
  for (const NodeClass& nodes : cluster_.classes()) bandwidth += nodes.bandwidth * nodes.count / cluster_.node_count();
  if (bandwidth > 0 && scheduler.spec().settings.get(kProgramsNetwork)) time_per_byte_ = 1 / bandwidth;
}

Seconds UpwardRanks::of(const JobRequest& job) {
  const ProgramRun* run = find_run(workload_, job.id);
  if (run == nullptr) return job.limit;
  std::vector<Seconds>& ranks = by_run_[run];
  if (ranks.empty()) {
    const program::Program& description = workload_.programs->program_of(*run);
    for (const program::Subprogram& subprogram : description.subprograms) ranks.push_back(mean_time(subprogram, *run));
    ranks = upward_ranks(description, ranks, time_per_byte_);
  }
  return ranks[job.id - run->first_job];
}

Seconds UpwardRanks::mean_time(const program::Subprogram& subprogram, const ProgramRun& run) const {
  const program::Request request = requests_.asked(subprogram, run.cores);
  Seconds sum = 0;
  int classes = 0;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    if (!contains(request.classes, id)) continue;
    sum += estimate(subprogram, cluster_, {id, request.cores}).time;
    ++classes;
  }
  return sum / classes;
}

std::unique_ptr<Policy> make_heft(Scheduler& scheduler) {
  return make_list_scheduling(scheduler, std::make_unique<HeftRules>(scheduler));
}

}  // namespace egret
