// Assembles a Scheduler from parts of a user's own. A process can simulate once, so run one test in each.

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>

#include "models/core/error.hpp"
#include "sim/engine/administration/rules.hpp"
#include "sim/engine/programs/list_scheduling.hpp"
#include "sim/engine/simulation.hpp"

namespace egret {
namespace {

struct Line {
  Seconds submit;
  int cores;
  Seconds run_time;
  Seconds limit;
};

/// Jobs are named a, b, c and so on.
Workload workload_of(const std::vector<Line>& lines) {
  Workload workload;
  for (const Line& line : lines) {
    const JobId id = workload.job_names.add(std::string(1, static_cast<char>('a' + workload.jobs.size())));
    workload.jobs.push_back({.request = {.id = id, .cores = line.cores, .submit = line.submit, .limit = line.limit},
                             .run_time = line.run_time});
  }
  return workload;
}

/// A Scheduler on 4 processors, and what it refers to.
struct Study {
  explicit Study(const std::vector<Line>& lines) : workload(workload_of(lines)) {}

  Outcome run() {
    assemble(scheduler);
    return scheduler.run();
  }

  RunSpec spec{.workload = "in memory"};
  Workload workload;
  Platform platform = Platform::identical(4);
  Scheduler scheduler{spec, workload, platform};
};

template <class Field>
std::vector<Field> column(const Outcome& outcome, Field JobRecord::* field) {
  std::vector<Field> values;
  values.reserve(outcome.records.size());
  for (const JobRecord& record : outcome.records) values.push_back(record.*field);
  return values;
}

using Times = std::vector<Seconds>;

class Witness final : public Extension {
 public:
  explicit Witness(Scheduler& scheduler) : scheduler_(scheduler) {}

  void on_job_event(JobEvent event, const JobRequest& job, std::string_view /*reason*/) override {
    events_[job.id].emplace_back(event, scheduler_.now());
  }
  void on_node_change(NodeId /*node*/, bool /*up*/) override { ++changes_; }
  void report(Outcome& outcome) override { outcome.metrics["witness.changes"] = changes_; }

  using Events = std::vector<std::pair<JobEvent, Seconds>>;
  const Events& events(JobId job) const { return events_.at(job); }

 private:
  Scheduler& scheduler_;
  std::map<JobId, Events> events_;
  std::int64_t changes_ = 0;
};

const Witness& add_witness(Scheduler& scheduler) {
  auto witness = std::make_unique<Witness>(scheduler);
  const Witness& added = *witness;
  scheduler.add(std::move(witness));
  return added;
}

TEST(Scheduler, ExtensionFollowsJobs) {
  Study study({{1000, 3, 100, 100}, {1010, 4, 80, 50}, {1020, 5, 1, 1}});
  const Witness& witness = add_witness(study.scheduler);
  std::vector<JobId> chosen;
  study.scheduler.before_each_start([&](const JobRequest& job) { chosen.push_back(job.id); });
  const Outcome outcome = study.run();

  using enum JobEvent;
  EXPECT_EQ(witness.events(0), (Witness::Events{{kAccepted, 1000}, {kStarted, 1000}, {kEnded, 1100}}));
  EXPECT_EQ(witness.events(1), (Witness::Events{{kAccepted, 1010}, {kStarted, 1100}, {kKilled, 1150}}));
  EXPECT_EQ(witness.events(2), (Witness::Events{{kRefused, 1020}}));
  EXPECT_EQ(chosen, (std::vector<JobId>{0, 1}));

  EXPECT_EQ(column(outcome, &JobRecord::state),
            (std::vector{JobState::kCompleted, JobState::kKilled, JobState::kRejected}));
  const JobRecord& killed = outcome.records[1];
  EXPECT_TRUE(killed.ran());
  EXPECT_EQ(std::tuple(killed.start, killed.run_time, killed.estimate, killed.attempts), std::tuple(1100, 50, 50, 1));
  EXPECT_TRUE(std::ranges::equal(outcome.cores(killed), CoreSet{{0, 4}}));
  ASSERT_EQ(outcome.rejected.size(), 1U);
  EXPECT_EQ(outcome.rejected[0].job_name, "c");
  EXPECT_EQ(outcome.rejected[0].reason, kTooManyCores);
}

/// Halves wide jobs and caps every limit, holds the third job back for 30 s, and refuses the fourth.
class Gate final : public Extension {
 public:
  explicit Gate(Scheduler& scheduler) : scheduler_(scheduler) {}

  bool admit(JobRequest& job) override {
    if (job.cores > 2) job.cores /= 2;
    job.limit = std::min(job.limit, 60.0);
    if (job.id == 2) scheduler_.loop().at(scheduler_.now() + 30, [this] { scheduler_.enqueue(2, *this); });
    if (job.id == 3) scheduler_.reject(3, "not today");
    return job.id < 2;
  }

 private:
  Scheduler& scheduler_;
};

TEST(Scheduler, AdmitChangesHoldsAndRefusesRequests) {
  Study study({{0, 4, 100, 100}, {0, 4, 10, 100}, {0, 1, 10, 100}, {0, 1, 10, 100}});
  study.scheduler.add(std::make_unique<Gate>(study.scheduler));
  const Outcome outcome = study.run();
  EXPECT_EQ(column(outcome, &JobRecord::start), (Times{0, 0, 30, 0}));
  EXPECT_EQ(column(outcome, &JobRecord::run_time), (Times{60, 10, 10, 0}));
  EXPECT_EQ(outcome.records[0].state, JobState::kKilled);
  EXPECT_EQ(outcome.cores(outcome.records[0]).front().size(), 2);
  EXPECT_EQ(outcome.rejected.at(0).reason, "not today");
}

/// Takes 5 s to find the highest cores, for one job at a time.
class SlowPlacement final : public Placement {
 public:
  explicit SlowPlacement(Scheduler& scheduler) : scheduler_(scheduler) {}

  void acquire(const RunningJob& job) override {
    scheduler_.loop().at(scheduler_.now() + 5, [this, id = job.request->id, cores = job.grant[0].cores] {
      scheduler_.placed(id, {{4 - cores, 4}});
    });
  }
  void release(const RunningJob& job) override { released_ += job.cores.front().size(); }
  void report(Outcome& outcome) override { outcome.metrics["released"] = released_; }

 private:
  Scheduler& scheduler_;
  std::int64_t released_ = 0;
};

TEST(Scheduler, Placement) {
  Study study({{0, 3, 100, 100}, {0, 2, 100, 100}});
  study.scheduler.set_placement(std::make_unique<SlowPlacement>(study.scheduler));
  const Outcome outcome = study.run();
  EXPECT_EQ(column(outcome, &JobRecord::start), (Times{5, 110}));
  EXPECT_EQ(column(outcome, &JobRecord::search_time), (std::vector<float>{5, 5}));
  EXPECT_TRUE(std::ranges::equal(outcome.cores(outcome.records[1]), CoreSet{{2, 4}}));
  EXPECT_EQ(std::get<std::int64_t>(outcome.metrics.at("released")), 5);
}

/// The first three jobs compute 20 Gflop in SimGrid, and the third may pass its limit. Others are replayed.
class Computation final : public Execution {
 public:
  explicit Computation(Scheduler& scheduler) : scheduler_(scheduler) { scheduler.platform().build_network(); }

  bool begin(const RunningJob& job) override {
    const JobId id = job.request->id;
    if (id > 2) return false;
    const NodeId node = scheduler_.machine().cluster().node_of_core(job.cores.front().begin);
    activities_[id] = scheduler_.loop().compute(node, 1, 20e9, [this, id] { scheduler_.finished(id); });
    return true;
  }
  bool kills_at_limit(const RunningJob& job) const override { return job.request->id != 2; }
  void abort(const RunningJob& job) override {
    scheduler_.loop().cancel(activities_.at(job.request->id));
    aborted_ += scheduler_.workload().job_names[job.request->id];
  }
  void report(Outcome& outcome) override { outcome.files["aborted.txt"] = aborted_; }

 private:
  Scheduler& scheduler_;
  std::map<JobId, EventLoop::ActivityId> activities_;
  std::string aborted_;
};

TEST(Scheduler, Execution) {
  Study study({{0, 1, 7, 100}, {0, 1, 7, 15}, {0, 1, 7, 15}, {0, 1, 7, 100}});
  study.scheduler.set_execution(std::make_unique<Computation>(study.scheduler));
  const Outcome outcome = study.run();
  EXPECT_EQ(column(outcome, &JobRecord::run_time), (Times{20, 15, 20, 7}));
  using enum JobState;
  EXPECT_EQ(column(outcome, &JobRecord::state), (std::vector{kCompleted, kKilled, kCompleted, kCompleted}));
  EXPECT_EQ(outcome.files.at("aborted.txt"), "b");
}

TEST(Scheduler, NodeFailsAndComesBack) {
  Study study({{0, 4, 100, 100}});
  Scheduler& scheduler = study.scheduler;
  add_witness(scheduler);
  scheduler.loop().at(30, [&] { scheduler.node_down(2, Scheduler::OnFailure::kRequeue); });
  scheduler.loop().at(50, [&] { scheduler.node_up(2); });
  const Outcome outcome = study.run();
  EXPECT_EQ(std::tuple(outcome.records[0].start, outcome.records[0].attempts), std::tuple(50, 2));
  EXPECT_EQ(std::get<double>(outcome.metrics.at("failures.lost_work")), 4 * 30);
  EXPECT_EQ(std::get<std::int64_t>(outcome.metrics.at("witness.changes")), 2);
}

/// Starts each job as it arrives, on a core of its own.
class OwnCore final : public Policy {
 public:
  explicit OwnCore(Scheduler& scheduler) : scheduler_(scheduler) {}

  void on_arrival(const JobRequest& job, const Dispatcher& /*dispatcher*/) override { waiting_.push_back(job.id); }
  void schedule(Dispatcher& /*dispatcher*/) override {
    for (const JobId job : std::exchange(waiting_, {})) {
      const auto core = static_cast<CoreId>(3 - job);
      scheduler_.start_on(job, {{core, core + 1}}, 0);
    }
  }

 private:
  Scheduler& scheduler_;
  std::vector<JobId> waiting_;
};

TEST(Scheduler, OwnEnginePolicy) {
  const EnginePolicy own{"own", "Each job on its own core, from the top.",
                         [](Scheduler& scheduler) { return std::make_unique<OwnCore>(scheduler); }};
  Study study({{0, 1, 10, 10}, {5, 1, 10, 10}});
  study.scheduler.set_policy(own.make(study.scheduler));
  const Outcome outcome = study.run();
  EXPECT_EQ(column(outcome, &JobRecord::start), (Times{0, 5}));
  EXPECT_TRUE(std::ranges::equal(outcome.cores(outcome.records[1]), CoreSet{{2, 3}}));
}

TEST(Scheduler, AllPolicies) {
  const std::vector<EnginePolicy> policies = all_policies();
  for (const char* name : {"easy", "neuro-fuzzy", "heft", "external", "all-knowing"}) {
    ASSERT_EQ(std::ranges::count(policies, name, &EnginePolicy::name), 1) << name;
  }
  EXPECT_THROW(validate({.workload = "", .policy = "absent"}), InputError);
  Study study({{0, 4, 10, 10}, {1, 4, 30, 30}, {2, 4, 20, 20}});
  EXPECT_EQ(policy_context(study.scheduler).cluster.core_count(), 4);
  study.scheduler.set_policy(std::ranges::find(policies, "sjf", &EnginePolicy::name)->make(study.scheduler));
  EXPECT_EQ(column(study.scheduler.run(), &JobRecord::start), (Times{0, 30, 10}));
}

class WidestFirst final : public ListRules {
 public:
  Rank on_arrival(const JobRequest& job) override { return {-job.cores, 0}; }
  double penalty(const ShapeOption& option, Seconds wait) const override { return wait + option.time; }
};

TEST(Scheduler, ListRules) {
  // The widest starts, the next reserves from 100 s, and only the short narrow job fits before that.
  Study study({{0, 1, 150, 150}, {0, 1, 50, 50}, {0, 2, 100, 100}, {0, 3, 100, 100}, {0, 2, 100, 100}});
  study.scheduler.set_policy(make_list_scheduling(study.scheduler, std::make_unique<WidestFirst>()));
  EXPECT_EQ(column(study.run(), &JobRecord::start), (Times{200, 0, 100, 0, 100}));
}

TEST(Engine, Arrivals) {
  Workload workload = workload_of({{0, 1, 1, 1}, {5, 1, 1, 1}, {20, 1, 1, 1}});
  workload.dependencies.push_back({1, 0, 7});
  Arrivals arrivals(workload);
  EXPECT_EQ(arrivals.pop(), 0U);
  EXPECT_EQ(arrivals.next_time(), 20);
  arrivals.on_done(0, 10);
  EXPECT_EQ(arrivals.next_time(), 17);
  EXPECT_EQ(arrivals.pop(), 1U);
  EXPECT_EQ(arrivals.pop(), 2U);
  EXPECT_EQ(arrivals.next_time(), kNever);
}

TEST(Engine, RunningJobs) {
  const std::vector<JobRequest> jobs{{.id = 0}, {.id = 1}, {.id = 2}};
  RunningJobs running(jobs.size());
  for (const JobRequest& job : jobs) running.end_at(running.add(job), 30.0 - 10 * job.id);
  running.remove(running.find(2));
  EXPECT_EQ(running.all().size(), 2U);
  EXPECT_EQ(running.next_end(), 20);
  EXPECT_EQ(running.pop_ended(19), nullptr);
  EXPECT_EQ(running.pop_ended(20), &running.find(1));
  EXPECT_EQ(running.next_end(), 30);
}

TEST(Engine, Concealment) {
  const JobRequest first{.id = 0, .limit = 500, .user = 3};
  const JobRequest second{.id = 1, .limit = 20, .user = 4};
  Settings settings;
  EXPECT_EQ(Concealment(settings, 1).show(second).user, 4U);
  settings.assign("policy.hidden_share=1");
  Concealment everything(settings, 1);
  everything.show(first);
  const JobRequest& shown = everything.show(second);
  EXPECT_EQ(std::tuple(shown.id, shown.limit, shown.limit_known, shown.user.has_value()),
            std::tuple(1U, 500, false, false));
}

TEST(Engine, Rules) {
  std::ofstream("own-rules.json") << R"({"queues": [{"name": "short", "max_time": 60, "max_nodes": 2}],
      "every_user": {"max_active_jobs": 10, "max_cores": 12}, "users": {"ann": {"max_active_jobs": null}}})";
  const Cluster cluster({{.name = "node", .count = 4, .cores = 4}});
  const Rules rules = read_rules("own-rules.json", cluster);
  const QueueRule& queue = rules.queues.at(0);
  EXPECT_EQ(queue.name, "short");
  EXPECT_FALSE(queue.limits.objection({.cores = 8, .limit = 60}, cluster));
  EXPECT_TRUE(queue.limits.objection({.cores = 9, .limit = 60}, cluster));
  EXPECT_TRUE(queue.limits.objection({.cores = 8, .limit = 61}, cluster));
  EXPECT_EQ(rules.every_user.max_active_jobs, 10);
  const UserRule& ann = rules.users.at("ann");
  EXPECT_EQ(ann.max_active_jobs, std::nullopt);
  EXPECT_EQ(ann.limits.max_cores, 12);
}

}  // namespace
}  // namespace egret
