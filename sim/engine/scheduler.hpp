#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "models/core/policy.hpp"
#include "sim/engine/arrivals.hpp"
#include "sim/engine/concealment.hpp"
#include "sim/engine/event_loop.hpp"
#include "sim/engine/extension.hpp"
#include "sim/engine/run_spec.hpp"
#include "sim/engine/running_jobs.hpp"

namespace egret {

/// The scheduler actor. It replays arrivals, asks the policy, places jobs and ends them.
class Scheduler final : public Dispatcher {
 public:
  /// Told how many jobs are done, now and then.
  using Progress = std::function<void(std::size_t done, std::size_t total)>;
  enum class OnFailure { kRequeue, kFail };

  Scheduler(const RunSpec& spec, Workload& workload, Platform& platform);

  const RunSpec& spec() const { return spec_; }
  Workload& workload() { return workload_; }
  Platform& platform() { return platform_; }
  EventLoop& loop() { return loop_; }
  const Outcome& outcome() const { return outcome_; }

  // Assembly, before run().
  void set_policy(std::unique_ptr<Policy> policy) { policy_ = std::move(policy); }
  Policy* policy() { return policy_.get(); }
  void set_placement(std::unique_ptr<Placement> placement);
  void set_execution(std::unique_ptr<Execution> execution);
  void add(std::unique_ptr<Extension> extension) { extensions_.push_back(std::move(extension)); }
  /// Sees each job that the policy starts, as the policy saw it.
  void before_each_start(std::function<void(const JobRequest&)> watcher) { start_watcher_ = std::move(watcher); }

  /// Runs until every job is done. A job left over when nothing more can happen is a SimulationError.
  Outcome run(const Progress& progress = {});

  Seconds now() const override { return loop_.now(); }
  const Machine& machine() const override { return machine_; }
  std::span<const RunningJob* const> running() const override { return running_.all(); }
  const RunningJob& start(const JobRequest& job, const Grant& grant, Seconds estimate) override;
  void wake_at(Seconds time) override;

  // For extensions, and for policies that live in the engine.
  /// Passes on a job that an extension took over: to the later extensions, then to the policy.
  void enqueue(JobId job, const Extension& holder);
  /// For a job that an extension took over, or a waiting job that its policy has dropped.
  void reject(JobId job, const std::string& reason);
  /// The placement has found these free cores for the job's grant.
  void placed(JobId job, const CoreSet& cores);
  /// Starts a waiting job on free cores that it found for itself, with no grant and no placement.
  void start_on(JobId job, const CoreSet& cores, Seconds search_time);
  /// The execution has completed the job.
  void finished(JobId job);
  /// Stops the node's jobs, counts their lost work, and takes it out of the machine.
  void node_down(NodeId node, OnFailure action);
  void node_up(NodeId node);
  /// Fails with a SimulationError that names the jobs left over.
  [[noreturn]] void give_up(std::string_view why) const;

 private:
  void serve(const Progress& progress);
  void submit(JobId job, std::size_t first_extension);
  RunningJob& open(JobId job, const Grant& grant, Seconds estimate);
  void begin(RunningJob& job);
  void end_due_jobs();
  void end(RunningJob& job, JobState state, Seconds run_time);
  void retire(JobId job, JobState state);
  void notify(JobEvent event, JobId job, std::string_view reason = {});

  const RunSpec& spec_;
  Workload& workload_;
  Platform& platform_;
  Machine machine_;
  EventLoop loop_;
  Arrivals arrivals_;
  RunningJobs running_;
  Concealment concealment_;
  Outcome outcome_;
  std::vector<std::unique_ptr<Extension>> extensions_;
  std::unique_ptr<Policy> policy_;
  std::function<void(const JobRequest&)> start_watcher_;
  Placement* placement_ = nullptr;
  Execution* execution_ = nullptr;
  std::vector<bool> is_executed_;  ///< By slot: the job runs as SimGrid activities.
  std::size_t done_ = 0;
  Seconds wake_ = kNever;
  bool needs_pass_ = false;
};

}  // namespace egret
