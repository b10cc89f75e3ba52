#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/replay/arrivals.hpp"
#include "models/replay/clock.hpp"
#include "models/replay/concealment.hpp"
#include "models/replay/extension.hpp"
#include "models/replay/flexible_jobs.hpp"
#include "models/replay/loans.hpp"
#include "models/replay/runner.hpp"
#include "models/replay/running_jobs.hpp"

namespace egret {

struct ReplayOptions {
  std::string policy_name = "the policy";  ///< For messages.
  double hidden_share = 0;                 ///< See Concealment.
  std::uint64_t seed = 1;
};

/// The scheduling state and its step: it submits jobs, asks the policy, checks each decision, and runs and ends jobs.
/// It needs no SimGrid:
///
///     Replay replay(workload, cluster);
///     replay.set_policy(make_backfilling(cluster, {}));
///     while (replay.step()) continue;
///     const Outcome outcome = replay.finish();
class Replay : public Dispatcher {
 public:
  enum class OnFailure { kRequeue, kFail };

  /// Submission completes the workload's requests in place, with what predecessors and extensions add.
  Replay(Workload& workload, const Cluster& cluster, ReplayOptions options = {});
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  Workload& workload() { return workload_; }
  Clock& clock() { return clock_; }
  const Outcome& outcome() const { return outcome_; }

  // Assembly, before the first step.
  void set_policy(std::unique_ptr<Policy> policy) { policy_ = std::move(policy); }
  Policy* policy() { return policy_.get(); }
  void set_placement(std::unique_ptr<Placement> placement);
  /// The first that has a script for a job runs it.
  void add_execution(std::unique_ptr<Execution> execution);
  void set_launcher(std::unique_ptr<Launcher> launcher);
  /// Lets jobs keep their work. Suspension, saves and flexible jobs need it too, if only with no interval.
  void set_checkpoints(Course rules, Seconds resize_cost = 0);
  /// After that: the workload's flexible jobs may change their sizes. For `shares_equally`, see Sizes.
  void allow_sizes(bool shares_equally);
  void add(std::unique_ptr<Extension> extension) { extensions_.push_back(std::move(extension)); }
  /// It hears of each attempt but a job's last.
  void set_attempt_listener(std::function<void(const EndedAttempt&)> listener) {
    attempt_listener_ = std::move(listener);
  }
  bool may_amend_jobs() const { return std::ranges::any_of(extensions_, &Extension::amends_jobs); }
  void divide(std::span<const int> islands) { machine_.divide(islands); }
  Pools& pools() { return machine_.pools(); }
  void set_calendar(Calendar calendar);
  /// Returns the workload and this replay to how they were at first, before assembly.
  void reset();

  /// Goes to the next instant at which anything happens, and settles it. False if every job was done already. A job
  /// left over when nothing more can happen is a SimulationError.
  bool step();
  /// The results, with the extensions' reports.
  Outcome finish();

  // The parts of a step, for a driver that moves the clock itself.
  std::size_t jobs_done() const { return done_; }
  /// When the next job arrives or ends, or the policy wants a pass. The clock has its own timers.
  Seconds next_event();
  /// Ends the jobs that are due, submits those that have arrived, and gives the policy its pass.
  void settle();

  Seconds now() const final { return clock_.now(); }
  const Machine& machine() const final { return machine_; }
  std::span<const RunningJob* const> running() const final { return running_.all(); }
  const RunningJob& carry_out(const JobRequest& job, const Decision& decision) final;
  Submission submission(const JobRequest& job) const final;
  void stop(const RunningJob& job) final { take_off(job, {JobState::kWaiting, "the policy stopped it"}); }
  void cancel(const RunningJob& job) final { take_off(job, {JobState::kFailed, "the policy cancelled it"}); }
  void suspend(const RunningJob& job) final {
    take_off(job, {JobState::kWaiting, "it was suspended", Interruption::kSuspension});
  }
  Seconds save(const RunningJob& job) final;
  void let_grow(const RunningJob& job, Growth growth) final;
  /// As suspend(), for a malleable job that the policy starts again at once, in another size.
  void stop_to_resize(const RunningJob& job) { take_off(job, {JobState::kWaiting, {}, Interruption::kResize}); }
  void lose_memory(const JobRequest& job) final { checkpoints_->lose_memory(job.id); }
  bool can_pin() const final { return placement_ == nullptr || placement_->can_be_passed(); }
  void set_aside(const NodeShare& share, int sign) final { machine_.set_aside(share, sign); }
  void wake_at(Seconds time) final;
  Seconds with_checkpoints(Seconds work) const final {
    return checkpoints_ != nullptr ? checkpoints_->first().length(work) : work;
  }
  Seconds work_kept(const JobRequest& job) const final;
  const Sizes* sizes_of(const JobRequest& job) const final { return flexible_ ? flexible_->sizes_of(job.id) : nullptr; }
  JobRequest in_size(const JobRequest& job, int cores) const final;
  /// A job's time in this size, over its logged time.
  double time_factor(const JobRequest& job) const {
    const Sizes* const sizes = sizes_of(job);
    return sizes != nullptr ? sizes->time_factor(job.cores) : 1;
  }

  // For extensions.
  /// Passes on a job that an extension took over: to the later extensions, then to the policy.
  void enqueue(JobId job, const Extension& holder);
  /// The same for one that the site takes to be submitted only now. Its wait still counts from before.
  void resubmit(JobId job, const Extension& holder) {
    resubmitted_[job] = now();
    enqueue(job, holder);
  }
  /// Has all extensions complete a part of a heterogeneous job. Returns why one refuses it.
  std::optional<std::string> complete(JobRequest& part);
  /// For a job that an extension took over, or a waiting job that its policy has dropped.
  void reject(JobId job, const std::string& reason);
  /// Counts a job as done. For one that an extension took over, that extension reports its record.
  void retire(JobId job, JobState state);
  /// The reason of the first extension that keeps the job from running.
  std::optional<WaitReason> why_held(JobId job) const;
  /// The true request of the job's current or last attempt.
  const JobRequest& as_run(JobId job) const { return outcome_.as_run(workload_.jobs[job].request); }
  /// The placement has found these free cores for the job's grant.
  void placed(JobId job, const CoreSet& cores, Machine::Shares shares = {});
  /// The same with the nodes that `choose` names, on a machine that holds nothing for the job. False if it names none.
  bool try_to_place(JobId job,
                    const std::function<std::optional<Allocation>(const JobRequest&, const Allocation&)>& choose);
  /// Starts a waiting job on free cores that it found for itself, with no grant and no placement.
  void start_on(JobId job, const CoreSet& cores, Seconds search_time, Machine::Shares shares = {});
  /// From now on, the job does its work at this share of its nodes' speed. Its limit stretches too, though
  /// policies are not told.
  void set_rate(JobId job, double rate);
  /// A column of jobs.csv, for an extension that fills it as jobs end. Ask for it before the first step.
  std::span<double> column(const std::string& name) {
    return outcome_.columns[name] = std::vector<double>(workload_.jobs.size());
  }
  /// Of a job that runs, or that has just left its cores. See as_held().
  const RunningJob& running_job(JobId job) { return as_held(running_.find(job)); }
  /// The job with the cores that it has borrowed, and since its last change of size.
  const RunningJob& as_held(const RunningJob& job) const {
    return attempts_[job.slot].is_resized ? with_loan(job) : job;
  }
  bool is_being_saved(const RunningJob& job) const { return !saving_.empty() && saving_.contains(job.request->id); }
  /// False while it looks for its cores, or waits on them for the launcher.
  bool has_begun(const RunningJob& job) const { return attempts_[job.slot].has_begun; }
  /// What its last attempt drew above idle power at full speed, if its script counted that.
  std::optional<double> joules_of(const RunningJob& job) const { return attempts_[job.slot].joules; }
  /// For a job whose logged time does not tell what it takes alone.
  void set_time_alone(JobId job, Seconds time) { outcome_.histories[job].time_alone = time; }
  /// Stops each job that holds cores and for which `is_in_the_way`, and queues it again or fails it. Returns how many
  /// had begun.
  int evict(const std::function<bool(const RunningJob&)>& is_in_the_way, std::string_view reason,
            JobState then = JobState::kWaiting);
  /// Stops the node's jobs, counts their lost work, and takes it out of the machine.
  void node_down(NodeId node, OnFailure action);
  void node_up(NodeId node);
  void network_changed();
  /// Keeps new jobs off a node that is up, or lets them on again. Its running jobs go on.
  void set_withheld(NodeId node, bool is_withheld);
  /// While it is false the policy hears of all that happens, but makes no pass.
  void set_deciding(bool decides);
  bool is_deciding() const { return decides_; }

  // For the launcher.
  /// These two are for a job that it has kept waiting.
  void launch_at(const RunningJob& job, Seconds time);
  void turn_away(const RunningJob& job, const std::string& reason);
  /// Asks for a step at that time, with no pass. Each step forgets earlier requests.
  void settle_at(Seconds time) { settle_at_ = std::min(settle_at_, time); }
  void note_machine_change();
  void set_asleep(NodeId first, NodeId end, bool asleep) { machine_.set_asleep(first, end, asleep); }
  /// Closes nodes for the calendar's windows earlier by their time to wake, so that waking makes no job meet one.
  void allow_for_waking();
  PowerBudget& set_power(PowerBudget budget) { return machine_.set_power(std::move(budget)); }

  /// Fails with a SimulationError that names the jobs left over.
  [[noreturn]] void give_up(std::string_view why) const;

 private:
  /// The truth about a running job.
  struct Attempt {
    const JobRequest* request = nullptr;  ///< In the size in which the policy started it.
    // These four at the reference speed.
    Seconds work = 0;    ///< Of the whole job.
    Seconds length = 0;  ///< Of its course, up to its limit. For a script, until its limit.
    Seconds left = 0;    ///< Of that, as of `since`.
    Seconds since = 0;
    bool has_begun = false;
    bool has_end = true;        ///< Its end is among those of the running jobs.
    bool is_cut_short = false;  ///< That end is its limit.
    bool is_resized = false;
    Execution* execution = nullptr;  ///< Whose script it follows, if any.
    std::optional<double> joules{};
  };
  /// Why an attempt ends.
  struct End {
    JobState state;  ///< That the job is in afterwards.
    std::string_view reason{};
    Interruption cause = Interruption::kStop;
  };
  /// A job that has borrowed cores.
  struct Resized {
    JobRequest own;      ///< What Attempt::request points to.
    JobRequest* as_run;  ///< In the outcome.
    CoreSet loan;
    int held_cores;  ///< With its own.
    RunningJob job;  ///< Made only when it is asked for, which for most sizes it never is.
    bool is_made;
  };
  /// A job that has stopped working, and writes its checkpoint.
  struct Saving {
    Progress progress;
    Seconds since;
  };

  // replay.cpp: from submission to the decision.
  void submit(JobId job, std::size_t first_extension);
  void queue(JobId job);
  void notify(JobEvent event, JobId job, std::string_view reason = {}) {
    if (!extensions_.empty()) notify(event, as_run(job), reason);
  }
  void notify(JobEvent event, const JobRequest& job, std::string_view reason = {}) {
    for (const auto& extension : extensions_) extension->on_job_event(event, job, reason);
  }
  /// The request with which the job arrives at the policy.
  const JobRequest& shown(JobId job);
  std::string name_of(JobId job) const { return quote(workload_.job_names[job]); }

  // starts.cpp: from the decision to the work.
  void check_is_waiting(JobId job) const;
  RunningJob& open(const JobRequest& asked, const JobRequest& sized, const Grant& grant, Seconds estimate);
  void begin(RunningJob& job);
  void postpone(RunningJob& job, Seconds start);
  void launch(RunningJob& job);
  void run_course(RunningJob& job, const JobRequest& as_run);
  void follow_script(RunningJob& job, Script script);
  Seconds work_of(const JobRequest& job) const;
  Seconds length_left(const RunningJob& job) const;

  // endings.cpp: from there to the end of an attempt.
  void vacate(RunningJob& job);
  void withdraw(RunningJob& job);
  void end_due_jobs();
  RunningJob& find_running(const RunningJob& job);
  void take_off(const RunningJob& job, const End& why);
  std::vector<JobId> jobs_that(const std::function<bool(const RunningJob&)>& test);
  /// Returns the core-seconds that are lost.
  double interrupt(RunningJob& job, const End& why);
  Progress close_course(const RunningJob& job, Seconds run_time);
  Ending ending_of(const RunningJob& job, const End& why, Seconds run_time) const;
  /// Returns the seconds of it whose work is kept.
  Seconds keep_attempt(const RunningJob& job, const End& why, const Progress& progress);
  /// The same.
  Seconds end(RunningJob& job, const End& why, Seconds run_time);

  // resizing.cpp: jobs that change their sizes.
  void admit_flexible(const JobRequest& job);
  const JobRequest& mold(JobId job, const JobRequest* molded);
  void revise_loans();
  void resize(RunningJob& job, std::span<const CoreRange> loan, int size);
  const RunningJob& with_loan(const RunningJob& job) const;
  void end_loan(const RunningJob& job);

  Workload& workload_;
  const Cluster& cluster_;
  ReplayOptions options_;
  Clock clock_;
  Machine machine_;
  Arrivals arrivals_;
  RunningJobs running_;
  std::optional<Runner> runner_;
  std::optional<Concealment> concealment_;
  Outcome outcome_;
  std::vector<Attempt> attempts_;       ///< By slot.
  std::deque<JobRequest> shown_molds_;  ///< What the policy sees of the jobs that it has molded.
  std::optional<FlexibleJobs> flexible_;
  RequestTable shown_least_;  ///< See Sizes::shares_equally.
  std::optional<Loans> loans_;
  std::vector<std::unique_ptr<Resized>> resized_;  ///< By slot.
  std::unordered_map<JobId, Saving> saving_;
  std::vector<JobRequest> as_logged_;  ///< The requests that extensions have changed, as they were before.
  std::unordered_map<JobId, Seconds> resubmitted_;
  std::vector<std::unique_ptr<Extension>> extensions_;
  std::unique_ptr<Policy> policy_;
  std::function<void(const EndedAttempt&)> attempt_listener_;
  Placement* placement_ = nullptr;
  std::vector<Execution*> executions_;
  Launcher* launcher_ = nullptr;
  Checkpoints* checkpoints_ = nullptr;
  std::size_t done_ = 0;
  Seconds wake_ = kNever;
  Seconds settle_at_ = kNever;
  bool needs_pass_ = false;
  bool decides_ = true;
};

}  // namespace egret
