#include <gtest/gtest.h>

#include <list>

#include "models/policies/site/under_site.hpp"
#include "models/replay/site_gate.hpp"
#include "tests/models/replay/workloads.hpp"

namespace egret::checks {
namespace {

using Starts = std::vector<Seconds>;

/// Starts every waiting job that fits, oldest first, after whatever the test does at the pass.
class FirstFit final : public Policy {
 public:
  using Pass = std::function<void(Dispatcher&, std::list<const JobRequest*>& waiting)>;

  explicit FirstFit(Pass before = {}) : before_(std::move(before)) {}

  void on_arrival(const JobRequest& job, const Dispatcher& /*dispatcher*/) override { waiting_.push_back(&job); }
  void schedule(Dispatcher& dispatcher) override {
    if (before_) before_(dispatcher, waiting_);
    waiting_.remove_if([&](const JobRequest* job) {
      const auto allocation = dispatcher.machine().place(*job);
      if (allocation) dispatcher.carry_out(*job, {*allocation, job->limit});
      return allocation.has_value();
    });
  }

 private:
  Pass before_;
  std::list<const JobRequest*> waiting_;
};

const Cluster kTwoNodes({{.name = "n", .count = 2, .cores = 4, .accelerators = 2}});

Starts starts_at_site(const std::vector<TestJob>& jobs, const Site& site) {
  Workload workload = workload_of(jobs);
  Replay replay(workload, kTwoNodes);
  auto gate = std::make_unique<SiteGate>(replay, site);
  const Settings settings;
  const PolicyContext context{
      .cluster = kTwoNodes, .settings = settings, .site = &gate->site(), .machine = &replay.machine()};
  replay.add(std::move(gate));
  replay.set_policy(put_under_site(
      context, false, [](int /*cores*/, const SiteFactorsOf& /*factors*/) { return std::make_unique<FirstFit>(); }));
  return starts_of(run_to_end(replay));
}

TEST(Replay, StepsFromInstantToInstant) {
  Workload workload = workload_of({{.submit = 5, .run = 10, .cores = 8}, {.submit = 7, .run = 1}});
  Replay replay(workload, kTwoNodes);
  replay.set_policy(std::make_unique<FirstFit>());
  std::vector<Seconds> instants;
  while (replay.step()) instants.push_back(replay.now());
  EXPECT_EQ(instants, (std::vector<Seconds>{5, 7, 15, 16}));
}

TEST(Replay, BeginsAgainAfterAReset) {
  Workload workload = workload_of({{.run = 10, .cores = 8}, {.run = 5}, {.submit = 1, .run = 5}});
  workload.dependencies = {{.job = 1, .predecessor = 0, .delay = 3}};
  Replay replay(workload, kTwoNodes);
  replay.add(std::make_unique<SiteGate>(replay, Site{.queues = {{"all", {}}}, .every_user = {}, .users = {}}));
  replay.set_policy(std::make_unique<FirstFit>());
  while (replay.step() && replay.now() < 13) continue;
  EXPECT_EQ(workload.jobs[1].request.submit, 13);
  EXPECT_TRUE(workload.jobs[0].request.queue);

  replay.reset();
  EXPECT_EQ(workload.jobs[1].request.submit, 0);
  EXPECT_FALSE(workload.jobs[0].request.queue);
  EXPECT_EQ(replay.machine().free_cores(), 8);
  replay.set_policy(std::make_unique<FirstFit>());
  EXPECT_EQ(starts_of(run_to_end(replay)), (Starts{0, 13, 10}));
}

TEST(Replay, RecordsTheAttemptOfAJobThatThePolicyStops) {
  Workload workload = workload_of({{.run = 100, .cores = 8}, {.submit = 30, .run = 10, .cores = 8}});
  Replay replay(workload, kTwoNodes);
  replay.set_policy(std::make_unique<FirstFit>([](Dispatcher& dispatcher, auto& /*waiting*/) {
    if (dispatcher.now() == 30) dispatcher.stop(*dispatcher.running()[0]);
  }));
  const Outcome outcome = run_to_end(replay);
  EXPECT_EQ(starts_of(outcome), (Starts{40, 30}));
  EXPECT_EQ(outcome.records[0].attempts, 2);
  ASSERT_EQ(outcome.earlier_attempts.size(), 1U);
  EXPECT_EQ(outcome.earlier_attempts[0].cause, Interruption::kStop);
  EXPECT_EQ(outcome.earlier_attempts[0].run_time, 30);
  EXPECT_EQ(std::get<double>(outcome.metrics.at("stops.lost_work")), 240);
}

TEST(Replay, EndsAJobWhenItsWorkIsDoneAtItsRate) {
  Workload workload = workload_of({{.run = 100, .limit = 200}, {.run = 130, .limit = 120}, {.run = 100}});
  Replay replay(workload, kTwoNodes);
  replay.set_policy(std::make_unique<FirstFit>());
  replay.clock().at(20, [&] {
    for (const JobId job : {0, 1}) replay.set_rate(job, 0.5);
    replay.set_rate(2, 2);
  });
  replay.clock().at(80, [&] { replay.set_rate(0, 1); });
  const Outcome outcome = run_to_end(replay);
  EXPECT_EQ(outcome.records[0].run_time, 130);  // 20 s of work, 30 in the next 60 s, and then 50.
  EXPECT_EQ(outcome.records[0].state, JobState::kCompleted);
  EXPECT_EQ(outcome.records[1].run_time, 220);  // Its limit is 120 s of work.
  EXPECT_EQ(outcome.records[1].state, JobState::kKilled);
  EXPECT_EQ(outcome.records[2].run_time, 60);
}

TEST(Replay, RunsAJobOnTheNodesAndInTheMoldOfTheDecision) {
  Workload workload = workload_of({{.run = 10, .cores = 1}});
  Replay replay(workload, kTwoNodes);
  replay.set_policy(std::make_unique<FirstFit>([](Dispatcher& dispatcher, auto& waiting) {
    if (waiting.empty()) return;
    JobRequest wider = *waiting.front();
    wider.cores = 3;
    dispatcher.carry_out(*waiting.front(), {dispatcher.machine().place_on(wider, std::vector{1}).value(), 10, &wider});
    waiting.clear();
  }));
  const Outcome outcome = run_to_end(replay);
  EXPECT_EQ(outcome.cores(outcome.records[0])[0], (CoreRange{4, 7}));
  EXPECT_EQ(workload.jobs[0].request.cores, 1);
  EXPECT_EQ(outcome.as_run(workload.jobs[0].request).cores, 3);
}

TEST(Replay, RefusesADecisionThatTakesGpusInUse) {
  const JobShape shape{.nodes = 1, .gpus = 2};
  Workload workload = workload_of({{.run = 10, .shape = shape}, {.run = 10, .shape = shape}});
  Replay replay(workload, kTwoNodes);
  replay.set_policy(std::make_unique<FirstFit>([](Dispatcher& dispatcher, auto& waiting) {
    for (const JobRequest* job : waiting) dispatcher.carry_out(*job, {{{{0, 1}}, {{0, {1, 0, 2}}}}, 10});
  }));
  EXPECT_THROW(replay.step(), SimulationError);
}

TEST(Site, DrainsForMaintenanceAndKillsNothing) {
  Site site;
  site.reservations = {{.name = "maintenance", .from = 100, .until = 200, .nodes = {{0, 2}}}};
  EXPECT_EQ(starts_at_site({{.run = 100}, {.run = 5, .limit = 101}, {.submit = 150, .run = 1}}, site),
            (Starts{0, 200, 200}));
}

TEST(Site, KeepsReservedNodesForTheirUsersAndAccounts) {
  Site site;
  site.reservations = {
      {.name = "course", .from = 0, .until = 50, .nodes = {{0, 2}}, .users = {"bob"}, .accounts = {"lab"}}};
  EXPECT_EQ(starts_at_site({{.run = 9}, {.run = 9, .user = 1}, {.run = 9, .shape = {.account = "lab"}}}, site),
            (Starts{50, 0, 0}));
}

TEST(Site, HoldsJobsAtEachQuotaInTurn) {
  Site site;
  site.every_user.max_active_jobs = 1;
  site.accounts["lab"].max_active_gpus = 2;
  site.qos["short"].limits.max_time = 15;
  const JobShape lab{.nodes = 1, .gpus = 2, .account = "lab"};
  EXPECT_EQ(starts_at_site({{.run = 10, .shape = lab},
                            {.run = 10, .shape = lab, .user = 1},
                            {.run = 10, .shape = lab},
                            {.run = 20, .shape = {.qos = "short"}, .user = 2},
                            {.run = 10, .shape = {.qos = "short"}, .user = 2}},
                           site),
            (Starts{0, 10, 20, kNever, 0}));
}

TEST(Site, LiftsAPartitionsTimeLimitOnlyForTheJobsOwnQos) {
  Site site;
  site.qos["long"].flags = {"PartitionTimeLimit"};
  site.queues.emplace_back();
  site.queues[0].name = "main";
  site.queues[0].limits.max_time = 15;
  site.queues[0].qos = "long";
  EXPECT_EQ(starts_at_site({{.run = 20}, {.run = 20, .shape = {.qos = "long"}}}, site), (Starts{kNever, 0}));
}

TEST(Site, LetsAQosOverrideAnAssociationsMaxJobsAndLeastNodes) {
  Site site;
  site.first_limit_counts = true;
  site.accounts["lab"].max_jobs_per_user = 1;
  site.accounts["lab"].limits.min_nodes = 2;
  site.qos["wide"].per_account.max_active_jobs = 2;
  site.qos["wide"].limits.min_nodes = 1;
  const TestJob job{.run = 10, .shape = {.nodes = 1, .account = "lab", .qos = "wide"}};
  EXPECT_EQ(starts_at_site({job, job, job}, site), (Starts{0, 0, 10}));
}

}  // namespace
}  // namespace egret::checks
