#pragma once

#include "models/program/requests.hpp"
#include "sim/engine/power/energy.hpp"
#include "sim/engine/programs/runner.hpp"
#include "sim/workload/programs/program_set.hpp"

namespace egret {

/// Gives each subprogram its user's request when it is submitted, and runs it in SimGrid when it is started.
class ProgramExecution final : public Execution {
 public:
  /// `meter` may be null.
  ProgramExecution(Scheduler& scheduler, EnergyMeter* meter);

  bool admit(JobRequest& job) override;
  bool begin(const RunningJob& job) override;
  bool kills_at_limit(const RunningJob& job) const override;
  void abort(const RunningJob& job) override;
  void report(Outcome& outcome) override;

 private:
  void settle(JobId job, const SubprogramRunner::Account& account);

  Scheduler& scheduler_;
  const ProgramSet& programs_;
  EnergyMeter* meter_;
  SubprogramRequests requests_;
  SubprogramRunner runner_;
  std::vector<double> work_factors_;  ///< By job: its true work over its described work.
  std::vector<double> input_times_;   ///< By job.
};

}  // namespace egret
