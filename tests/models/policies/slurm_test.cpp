#include <gtest/gtest.h>

#include <map>

#include "models/core/random.hpp"
#include "models/policies/built_in.hpp"
#include "models/policies/site/controller.hpp"
#include "models/policies/site/vacancy.hpp"
#include "models/policies/slurm/node_space.hpp"
#include "models/replay/site_gate.hpp"
#include "tests/models/replay/workloads.hpp"

namespace egret::slurm {
namespace {

using egret::checks::TestJob;

constexpr Bytes kMegabytes = 1 << 20;

Account account_of(const char* parent, std::optional<std::int64_t> shares,
                   std::initializer_list<std::tuple<const char*, std::optional<std::int64_t>, double>> users = {}) {
  Account account;
  account.parent = parent;
  account.shares = shares;
  for (const auto& [name, own_shares, usage] : users) {
    Member& member = account.members.emplace(name, Member())->second;
    member.shares = own_shares;
    member.usage = usage;
  }
  return account;
}

/// The tree and the usage of tests/recordings/fairshare/sshare.txt, and its column FairShare.
TEST(FairShare, GivesTheFactorsOfARealSlurm) {
  Site site;
  site.accounts = {{"root", account_of("", 1, {{"root", 1, 0}})},
                   {"a1", account_of("root", 60)},
                   {"a1x", account_of("a1", 3, {{"u3", 1, 68516}, {"u6", 1, 8576}})},
                   {"a1y", account_of("a1", 1, {{"u4", 1, 28054}})},
                   {"a2", account_of("root", 30, {{"u2", 1, 125738}, {"u5", 4, 43678}, {"u7", 1, 42225}})},
                   {"a3", account_of("root", 10, {{"u1", 1, 139541}, {"u8", 1, 151102}})}};
  FairShare tree(site, 3600, 0);
  for (const auto& [user, account, factor] : {std::tuple{"root", "root", 1.0},
                                              {"u3", "a1x", 0.777778},
                                              {"u6", "a1x", 0.888889},
                                              {"u4", "a1y", 0.666667},
                                              {"u2", "a2", 0.333333},
                                              {"u5", "a2", 0.555556},
                                              {"u7", "a2", 0.444444},
                                              {"u1", "a3", 0.222222},
                                              {"u8", "a3", 0.111111}}) {
    EXPECT_NEAR(tree.factor(tree.association(user, account)), factor, 1e-6) << user;
  }
}

std::vector<double> factors_of(FairShare& tree, std::initializer_list<std::pair<const char*, const char*>> users) {
  std::vector<double> factors;
  for (const auto& [user, account] : users) factors.push_back(tree.factor(tree.association(user, account)));
  return factors;
}

TEST(FairShare, AnAccountThatTakesItsParentsShareIsNoLevel) {
  Site site;
  site.accounts = {{"a", account_of("", std::nullopt, {{"ada", 1, 10}, {"bob", 1, 50}})},
                   {"b", account_of("", 1, {{"eve", 1, 30}, {"joe", std::nullopt, 0}})}};
  FairShare tree(site, 0, 0);
  EXPECT_EQ(factors_of(tree, {{"ada", "a"}, {"joe", "b"}, {"eve", "b"}, {"bob", "a"}}),
            (std::vector{1.0, 0.75, 0.5, 0.25}));
}

TEST(FairShare, AUserWhoTakesTheParentsShareComesFirstThereAndTiesShareARank) {
  Site site;
  site.accounts = {{"a", account_of("", 1, {{"ada", std::nullopt, 90}, {"bob", 1, 5}, {"eve", 1, 5}, {"joe", 0, 0}})}};
  FairShare tree(site, 0, 0);
  EXPECT_EQ(factors_of(tree, {{"ada", "a"}, {"bob", "a"}, {"eve", "a"}, {"joe", "a"}}),
            (std::vector{1.0, 0.75, 0.75, 0.25}));
}

/// After one half-life ada has 500 left, and a rate of r has added up to r x 100 / (2 ln 2) = 72.1 r.
/// The example in Slurm's "Classic Fairshare Algorithm".
TEST(FairShare, GivesThePublishedClassicFactors) {
  Site site;
  site.scheduler.priority.is_classic = true;
  site.accounts = {{"root", account_of("", 1)},
                   {"a", account_of("root", 40)},
                   {"b", account_of("a", 30, {{"u1", 1, 200}})},
                   {"c", account_of("a", 10, {{"u2", 1, 250}, {"u3", 1, 0}})},
                   {"d", account_of("root", 60)},
                   {"e", account_of("d", 25, {{"u4", 1, 250}})},
                   {"f", account_of("d", 35, {{"u5", 1, 0}})}};
  site.accounts["root"].usage = 300;
  FairShare shares(site, 0, 0);
  for (const auto& [user, account, factor] : {std::tuple{"u1", "b", 0.408479},
                                              {"u2", "c", 0.022097},
                                              {"u3", "c", 0.125},
                                              {"u4", "e", 0.5},
                                              {"u5", "f", 0.749154}}) {
    EXPECT_NEAR(shares.factor(shares.association(user, account)), factor, 1e-6) << user;
  }
}

TEST(FairShare, ClearsUsageAtTheStartOfEachPeriod) {
  using enum SchedulerConfig::Reset;
  // From Wednesday 14 February 2024: to Sunday, March, April and 2025.
  for (const auto& [period, days] :
       {std::pair{kDaily, 1}, {kWeekly, 4}, {kMonthly, 16}, {kQuarterly, 47}, {kYearly, 322}}) {
    Site site;
    site.scheduler.priority = {.usage_reset = period, .date_of_zero = 1'707'868'800, .is_classic = true};
    site.accounts = {{"a", account_of("", 1, {{"ada", 1, 100}})}};
    FairShare shares(site, 0, 0);
    shares.recalculate(days * kDay - 1);
    EXPECT_EQ(shares.factor(shares.association("ada", "a")), 0.5) << days;
    shares.recalculate(days * kDay);
    EXPECT_EQ(shares.factor(shares.association("ada", "a")), 1) << days;
  }
}

TEST(FairShare, UsageDecays) {
  Site site;
  site.accounts = {{"a", account_of("", 1, {{"ada", 1, 1000}, {"bob", 1, 0}})}};
  for (const auto& [rate, adas_factor] : {std::pair{6.9, 0.5}, {7.0, 1.0}}) {
    FairShare tree(site, 100, 0);
    tree.add_rate(tree.association("bob", "a"), rate, 0);
    tree.recalculate(100);
    EXPECT_EQ(tree.factor(tree.association("ada", "a")), adas_factor);
  }
}

/// Ten nodes of 8 cores, 1,000 MB and 2 GPUs. The job has 2 nodes, 8 cores, 400 MB, 1 GPU and 10 minutes.
class PriorityFactors : public ::testing::Test {
 protected:
  PriorityFactors() {
    site_.user_names = {"ada"};
    site_.queue_names = {"low"};
    site_.queues = {{.name = "low", .limits = {}, .priority_job_factor = 5},
                    {.name = "top", .limits = {}, .priority_job_factor = 20}};
    site_.qos["some"].priority = 30;
    site_.qos["most"].priority = 40;
    site_.accounts = {{"a", account_of("", 1, {{"ada", 1, 9}})}, {"b", account_of("", 1, {{"bob", 1, 1}})}};
    site_.accounts["a"].priority = 2;
    site_.accounts["b"].priority = 10;
    config().is_multifactor = true;
  }

  SchedulerConfig::Priority& config() { return site_.scheduler.priority; }

  /// It was submitted at 0, and has been eligible since 100.
  std::int64_t priority_at(Seconds now) {
    Controller controller(site_, cluster_, 0, nullptr, {});
    controller.queue.add(job_, {0, {}, job_.user}, 100, 100, 0);
    controller.queue.update_priorities(now);
    return controller.queue.in_order().front()->priority;
  }

 private:
  Cluster cluster_{{{.name = "n", .count = 10, .cores = 8, .memory = 1000 * kMegabytes, .accelerators = 2}}};
  Site site_;
  JobShape shape_{.nodes = 2, .gpus = 1, .account = "a", .qos = "some"};
  JobRequest job_{
      .cores = 8, .limit = 600, .memory_per_core = 50 * kMegabytes, .user = 0, .queue = 0, .shape = &shape_};
};

TEST_F(PriorityFactors, AgeGrowsToItsMaximum) {
  config().age_weight = 1000;
  config().max_age = 800;
  EXPECT_EQ(priority_at(100), 1);
  EXPECT_EQ(priority_at(300), 250);
  EXPECT_EQ(priority_at(5000), 1000);
  config().ages_from_submission = true;
  EXPECT_EQ(priority_at(300), 375);
}

TEST_F(PriorityFactors, SizeIsTheMeanOfTheSharesOfNodesAndCores) {
  config().size_weight = 1010;
  EXPECT_EQ(priority_at(100), 151);  // (2/10 + 8/80) / 2.
  config().favours_small = true;
  EXPECT_EQ(priority_at(100), 858);
  config().favours_small = false;
  config().size_is_per_minute = true;
  EXPECT_EQ(priority_at(100), 20);  // 2/10 over 10 minutes.
}

TEST_F(PriorityFactors, PartitionQosAndAssociationAreOverTheHighest) {
  config().partition_weight = 1000;
  EXPECT_EQ(priority_at(100), 250);
  config().qos_weight = 100;
  EXPECT_EQ(priority_at(100), 250 + 75);
  config().association_weight = 10;
  EXPECT_EQ(priority_at(100), 250 + 75 + 2);
  config().normalizes_partition = config().normalizes_qos = config().normalizes_association = false;
  EXPECT_EQ(priority_at(100), 5000 + 3000 + 20);
}

TEST_F(PriorityFactors, FairShareIsTheRankOverTheUsers) {
  config().fair_share_weight = 1000;
  EXPECT_EQ(priority_at(100), 500);
}

TEST_F(PriorityFactors, ResourcesAreOverThoseOfThePartition) {
  config().tres_weights = {.core = 1000, .megabyte = 100, .node = 10, .gpu = 20};
  EXPECT_EQ(priority_at(100), 100 + 4 + 2 + 1);
  config().normalizes_tres = false;
  EXPECT_EQ(priority_at(100), 8000 + 40'000 + 20 + 20);
}

std::vector<NodeId> chosen_nodes(const std::vector<int>& free_cores, int cores, int nodes, int weight_of_first = 1) {
  const Cluster cluster({{.name = "a", .count = 1, .cores = 8, .weight = weight_of_first},
                         {.name = "b", .count = static_cast<int>(free_cores.size()) - 1, .cores = 8}},
                        true);
  ShortList<Stretch> usable;
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    if (node > 1 && free_cores[node] == free_cores[node - 1]) {
      ++usable.back().count;
    } else {
      usable.push_back({node, 1, cluster.class_of_node(node), {free_cores[node], kUnlimitedMemory, 0}});
    }
  }
  const JobShape shape{.nodes = nodes};
  const Demand demand({.cores = cores, .shape = &shape}, cluster);
  const ShortList<Stretch> fit = best_fit(demand, cluster, usable);
  std::vector<NodeId> chosen;
  if (fit.empty()) return chosen;
  for (const NodeShare& share : allocation_on(demand, fit).nodes) chosen.push_back(share.node);
  return chosen;
}

TEST(BestFit, TakesTheSmallestRunThatIsEnoughAndElseTheLargest) {
  const std::vector free{8, 8, 8, 0, 8, 8, 0, 6, 3, 0, 8};
  EXPECT_EQ(chosen_nodes(free, 16, 2), (std::vector{4, 5}));
  EXPECT_EQ(chosen_nodes(free, 32, 4), (std::vector{0, 1, 2, 10}));
  EXPECT_EQ(chosen_nodes(free, 9, 0), (std::vector{7, 8}));
  EXPECT_EQ(chosen_nodes(free, 56, 7), std::vector<NodeId>());
}

TEST(BestFit, TakesTheFullestNodeOfTheLowestWeight) {
  EXPECT_EQ(chosen_nodes({3, 8, 4, 2}, 3, 1), std::vector{0});
  EXPECT_EQ(chosen_nodes({3, 8, 4, 2}, 3, 1, 2), std::vector{2});
}

TEST(NodeSet, AgreesWithAnArrayAcrossWords) {
  constexpr int kNodes = 192;
  Random random = make_random(1, "nodes");
  NodeSet nodes(kNodes);
  std::vector<char> is_in(kNodes);
  for (int step = 0; step < 2000; ++step) {
    const auto first = static_cast<NodeId>(random() % kNodes);
    const auto end = static_cast<NodeId>(first + random() % (kNodes - first + 1));
    const std::span range(is_in.begin() + first, is_in.begin() + end);
    ASSERT_EQ(nodes.count_with(nodes, first, end), std::ranges::count(range, 1));
    ASSERT_EQ(nodes.find(first, end), first + (std::ranges::find(range, 1) - range.begin()));
    ASSERT_EQ(nodes.find(first, end, false), first + (std::ranges::find(range, 0) - range.begin()));
    step % 2 == 0 ? nodes.add(first, end) : nodes.remove(first, end);
    std::ranges::fill(range, step % 2 == 0 ? 1 : 0);
  }
}

NodeSet of_four(NodeSet::Word bits) {
  NodeSet nodes(4);
  nodes.word(0) = bits;
  return nodes;
}

TEST(Occupancy, FollowsAJobThatIsPlacedOnAnotherNode) {
  const Cluster cluster({{.name = "a", .count = 4}});
  const JobRequest job;
  RunningJob running;
  running.request = &job;
  running.shares = {{3, {1}}};
  Occupancy occupancy(cluster, {});
  occupancy.add(std::make_unique<StartedJob>(StartedJob{Candidate{}, &running}));
  running.shares = {{0, {1}}};
  occupancy.add(occupancy.remove_changed(running));
  EXPECT_TRUE(occupancy.leases().at(0).is_on_any(of_four(0b0001)));
  EXPECT_FALSE(occupancy.leases().at(0).is_on_any(of_four(0b1110)));
}

TEST(NodeSpace, SaysWhatIsFreeAndWhenMoreWillBe) {
  NodeSpace space(0, 1000, of_four(0b1111));
  space.reserve(120, 300, of_four(0b0011));
  space.reserve(300, 2000, of_four(0b0110));
  EXPECT_EQ(space.records(), 3);
  NodeSet nodes = of_four(0b1111);
  EXPECT_EQ(space.narrow(0, 119, nodes), kNever);
  EXPECT_EQ(nodes, of_four(0b1111));
  EXPECT_EQ(space.narrow(0, 120, nodes), 300);
  EXPECT_EQ(nodes, of_four(0b1100));
  EXPECT_TRUE(space.is_free(300, 900, of_four(0b1001)));
  EXPECT_FALSE(space.is_free(299, 900, of_four(0b1001)));
}

Site random_site(Random& random) {
  Site site;
  site.queues = {
      {.name = "low", .limits = {}, .is_default = true, .grace_time = 20.0 * (random() % 2)},
      {.name = "top", .limits = {.max_cores = {}, .max_nodes = {}, .max_time = {}, .classes = 1}, .priority_tier = 2}};
  site.qos["few"].per_user.max_active_jobs = 2;
  site.qos["big"].max_active_cores = 12;
  site.qos["big"].preempts = {"few"};
  site.reservations = {{"upgrade", 300, 400, {{0, 3}}}};
  SchedulerConfig& config = site.scheduler;
  config.main.depth = 1 + static_cast<int>(random() % 9);
  config.backfill.is_on = random() % 4 > 0;
  config.backfill.most_tested = 3 + static_cast<int>(random() % 30);
  config.priority = {.is_multifactor = true, .period = 60, .age_weight = 1e6, .fair_share_weight = 1000};
  config.preemption = {.type = static_cast<SchedulerConfig::PreemptType>(random() % 3),
                       .mode = static_cast<SchedulerConfig::PreemptMode>(1 + random() % 2)};
  return site;
}

std::vector<TestJob> random_jobs(Random& random) {
  std::vector<TestJob> jobs;
  for (Seconds submit = 0; jobs.size() < 40; submit += static_cast<Seconds>(random() % 20)) {
    const int nodes = static_cast<int>(random() % 4);
    jobs.push_back({.submit = submit,
                    .run = static_cast<Seconds>(random() % 150),
                    .limit = 60.0 * static_cast<Seconds>(1 + random() % 3),
                    .cores = std::max(1, nodes) + static_cast<int>(random() % 6),
                    .memory_per_core = static_cast<Bytes>(random() % 3),
                    .shape = {.nodes = nodes,
                              .gpus = nodes > 0 && random() % 5 == 0 ? nodes : 0,
                              .partition = std::array{"low", "low", "top", "top,low"}[random() % 4],
                              .qos = random() % 2 == 0 ? "few" : "big"},
                    .user = static_cast<NameId>(random() % 3)});
  }
  return jobs;
}

/// The replay itself refuses a start on what is not free, or in a reservation, and a job that is left over.
TEST(SlurmPolicy, RandomSitesFinishWithinTheirLimits) {
  const Cluster cluster({{.name = "gpu", .count = 3, .cores = 4, .memory = 8, .accelerators = 1},
                         {.name = "cpu", .count = 3, .cores = 6, .memory = 8}},
                        true);
  std::size_t preempted = 0;
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    Random random = make_random(seed, "slurm");
    Workload workload = egret::checks::workload_of(random_jobs(random));
    Replay replay(workload, cluster);
    auto gate = std::make_unique<SiteGate>(replay, random_site(random));
    const Settings settings;
    PolicyContext context{.cluster = cluster, .settings = settings, .seed = seed, .site = &gate->site()};
    replay.add(std::move(gate));
    replay.set_policy(make_slurm_policy(context));
    while (replay.step()) {
      int big_cores = 0;
      std::map<NameId, int> few_jobs;
      for (const RunningJob* job : replay.running()) {
        if (job->request->shape->qos == "big") big_cores += job->request->cores;
        ASSERT_LE(few_jobs[*job->request->user] += job->request->shape->qos == "few" ? 1 : 0, 2) << seed;
      }
      ASSERT_LE(big_cores, 12) << seed;
    }
    preempted += replay.finish().earlier_attempts.size();
  }
  EXPECT_GT(preempted, 10U);
}

/// A site that may preempt has every pass made, though with one tier no job ever does.
TEST(SlurmPolicy, ThePassesThatItLeavesOutWouldStartNothing) {
  const Cluster cluster({{.name = "node", .count = 12, .cores = 2}});
  const auto starts = [&](std::uint64_t seed, SchedulerConfig::PreemptType type) {
    Random random = make_random(seed, "slurm");
    std::vector<TestJob> jobs;
    for (Seconds submit = 0; jobs.size() < 60; submit += static_cast<Seconds>(random() % 300)) {
      const std::uint64_t limit = 60 + random() % 3000;
      jobs.push_back({submit, static_cast<Seconds>(random() % limit), static_cast<Seconds>(limit),
                      1 + static_cast<int>(random() % (random() % 3 == 0 ? 24 : 6))});
    }
    Site site;
    site.scheduler.backfill.window = static_cast<Seconds>(1000 + random() % 5000);
    site.scheduler.backfill.most_tested = 5 + static_cast<int>(random() % 30);
    site.scheduler.preemption.type = type;
    Workload workload = checks::workload_of(jobs);
    Replay replay(workload, cluster);
    const Settings settings;
    PolicyContext context{.cluster = cluster, .settings = settings, .seed = seed, .site = &site};
    replay.set_policy(make_slurm_policy(context));
    return checks::starts_of(checks::run_to_end(replay));
  };
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(starts(seed, SchedulerConfig::PreemptType::kNone),
              starts(seed, SchedulerConfig::PreemptType::kByPartition))
        << seed;
  }
}

}  // namespace
}  // namespace egret::slurm
