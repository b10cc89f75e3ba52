#include "models/power/control.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "models/policies/backfill/backfilling.hpp"
#include "tests/models/replay/workloads.hpp"

namespace egret::checks {
namespace {

using Starts = std::vector<Seconds>;

/// Under EASY, on two nodes that draw 10 W asleep, 100 W idle and 200 W busy, and take 5 s to wake.
Outcome under(power::Rules rules, const std::vector<TestJob>& jobs) {
  const Cluster cluster(
      {{.name = "n", .count = 2, .idle_watts = 100, .busy_watts = 200, .sleep_watts = 10, .wake_time = 5}});
  if (rules.sleep_after.empty()) rules.sleep_after = {kNever};
  Workload workload = workload_of(jobs);
  Replay replay(workload, cluster);
  auto meter = std::make_unique<power::Meter>(replay);
  power::Meter* const reading = meter.get();
  replay.add(std::move(meter));
  replay.set_launcher(std::make_unique<power::Control>(replay, reading, rules));
  replay.set_policy(make_backfilling(cluster, {}));
  return run_to_end(replay);
}

double figure(const Outcome& outcome, const std::string& name) {
  return std::visit([](auto value) { return static_cast<double>(value); }, outcome.metrics.at(name));
}

TEST(Power, IdleNodesCountToo) { EXPECT_DOUBLE_EQ(figure(under({}, {{.run = 10}}), "energy.total"), 10 * (200 + 100)); }

TEST(Power, ACapHoldsTheSecondJob) {
  const Outcome outcome = under({.cap = Series({{0, 300}})}, {{.run = 10}, {.run = 10}});
  EXPECT_EQ(starts_of(outcome), (Starts{0, 10}));
  EXPECT_EQ(figure(outcome, "power.peak"), 300);
}

TEST(Power, OrSlowsBothToHalfTheirSpeed) {
  const Outcome outcome = under({.cap = Series({{0, 300}}), .slows_jobs = true}, {{.run = 10}, {.run = 10}});
  EXPECT_EQ(starts_of(outcome), (Starts{0, 0}));
  EXPECT_DOUBLE_EQ(outcome.records[1].run_time, 20);
  EXPECT_EQ(figure(outcome, "power.peak"), 300);
}

TEST(Power, AJobThatNoCapAllowsIsRejected) {
  EXPECT_EQ(starts_of(under({.cap = Series({{0, 300}})}, {{.run = 10, .cores = 2}, {.run = 10}})), (Starts{kNever, 0}));
}

TEST(Power, ASleepingNodeDelaysItsJob) {
  const Outcome outcome = under({.sleep_after = {20}}, {{.run = 10, .cores = 2}, {.submit = 100, .run = 10}});
  EXPECT_EQ(starts_of(outcome), (Starts{0, 105}));
  EXPECT_DOUBLE_EQ(figure(outcome, "energy.total"), 10 * 400 + 20 * 200 + 70 * 20 + 5 * 110 + 10 * 210);
}

}  // namespace
}  // namespace egret::checks
