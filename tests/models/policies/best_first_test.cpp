#include <gtest/gtest.h>

#include "models/core/random.hpp"
#include "models/policies/fuzzy/fuzzy_policies.hpp"
#include "tests/models/replay/workloads.hpp"

namespace egret::checks {
namespace {

/// The same order, with bounds that rule nothing out. A search by them ranks every cohort.
class WithoutBounds final : public QueuePriority {
 public:
  WithoutBounds(std::shared_ptr<QueuePriority> order, int& searches) : order_(std::move(order)), searches_(searches) {}

  OrderBasis basis() const override { return order_->basis(); }
  double weigh(const JobRequest& job, const Estimate& estimate) const override { return order_->weigh(job, estimate); }
  double weigh_trial(const JobRequest& job, const Trial& trial) const override {
    return order_->weigh_trial(job, trial);
  }
  void begin_pass(const WaitingQueue& queue, const Dispatcher& dispatcher) override {
    searches_ += queue.is_deep() ? 1 : 0;
    order_->begin_pass(queue, dispatcher);
  }
  double score(const Cohort& cohort, const JobRequest& job) const override { return order_->score(cohort, job); }
  bool has_bound() const override { return true; }

 private:
  std::shared_ptr<QueuePriority> order_;
  int& searches_;
};

/// They come far faster than they can run. Some are brief, and some come in bursts.
std::vector<TestJob> flood(int seed) {
  Random random = make_random(seed, "flood");
  std::vector<TestJob> jobs;
  for (Seconds submit = 0; jobs.size() < 450; submit += 5) {
    const auto limit = static_cast<Seconds>(1 + random() % (random() % 4 == 0 ? 60 : 30'000));
    const TestJob job{.submit = submit,
                      .run = std::ceil(limit / static_cast<double>(1 + random() % 5)),
                      .limit = limit,
                      .cores = 1 << random() % 5,
                      .user = static_cast<NameId>(random() % 3)};
    jobs.insert(jobs.end(), random() % 20 == 0 ? 4 : 1, job);
  }
  return jobs;
}

TEST(BestFirst, NeuroFuzzyStartsTheJobsThatItStartsWithEveryJobRanked) {
  const Cluster cluster({{.name = "node", .count = 16}});
  const Settings settings;
  for (int seed = 0; seed < 2; ++seed) {
    int searches = 0;
    const auto starts = [&](bool has_bounds) {
      Workload workload = workload_of(flood(seed));
      Replay replay(workload, cluster);
      PolicyContext context{cluster, settings};
      BackfillingRules rules = neuro_fuzzy_order(context);
      if (seed == 1) rules.trials.emplace();
      if (!has_bounds) rules.priority = std::make_shared<WithoutBounds>(rules.priority, searches);
      replay.set_policy(make_backfilling(cluster, std::move(rules)));
      return starts_of(run_to_end(replay));
    };
    EXPECT_EQ(starts(true), starts(false)) << "seed " << seed;
    EXPECT_GT(searches, 50) << "seed " << seed;
  }
}

}  // namespace
}  // namespace egret::checks
