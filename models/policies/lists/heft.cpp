#include "models/policies/lists/heft.hpp"

#include "models/program/tiered_form.hpp"

namespace egret {
namespace {

class HeftRules final : public ListRules {
 public:
  explicit HeftRules(const PolicyContext& context) : programs_(context), ranks_(context) {}

  Rank on_arrival(const JobRequest& job) override {
    const ProgramRun* run = programs_.run_of(job.id);
    return {run != nullptr ? run->submit : job.submit, -ranks_.of(job)};
  }

  double penalty(const ShapeOption& option, Seconds wait) const override { return wait + option.time; }

 private:
  ProgramView programs_;
  ProgramRanks ranks_;
};

}  // namespace

ProgramRanks::ProgramRanks(const PolicyContext& context) : programs_(context), cluster_(context.cluster) {
  double bandwidth = 0;
  for (const NodeClass& nodes : cluster_.classes()) bandwidth += nodes.bandwidth * nodes.count / cluster_.node_count();
  if (context.programs != nullptr && bandwidth > 0 && context.settings.get(kProgramsNetwork))
    time_per_byte_ = 1 / bandwidth;
}

Seconds ProgramRanks::of(const JobRequest& job) {
  const ProgramRun* run = programs_.run_of(job.id);
  if (run == nullptr) return job.limit;
  std::vector<Seconds>& ranks = by_run_[run];
  if (ranks.empty()) {
    const program::Program& description = programs_.program_of(*run);
    for (const program::Subprogram& subprogram : description.subprograms) ranks.push_back(mean_time(subprogram, *run));
    ranks = upward_ranks(description, ranks, time_per_byte_);
  }
  return ranks[job.id - run->first_job];
}

Seconds ProgramRanks::mean_time(const program::Subprogram& subprogram, const ProgramRun& run) const {
  const program::Request request = programs_.requests().asked(subprogram, run.cores);
  Seconds sum = 0;
  int classes = 0;
  for (ClassId id = 0; id < cluster_.class_count(); ++id) {
    if (!contains(request.classes, id)) continue;
    sum += estimate(subprogram, cluster_, {id, request.cores}).time;
    ++classes;
  }
  return sum / classes;
}

std::unique_ptr<Policy> make_heft(const PolicyContext& context) {
  return make_list_scheduling(context, std::make_unique<HeftRules>(context));
}

}  // namespace egret
