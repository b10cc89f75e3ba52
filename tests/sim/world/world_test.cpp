#include "sim/world/world.hpp"

#include <gtest/gtest.h>

#include "tests/models/replay/workloads.hpp"
#include "tests/refusal.hpp"

namespace egret::checks {
namespace {

using Starts = std::vector<Seconds>;

/// On two processors, with no SimGrid.
Outcome in_world(const std::string& policy, const std::vector<std::string>& assignments,
                 const std::vector<TestJob>& jobs) {
  RunSpec spec{.workload = "", .policy = policy};
  for (const std::string& assignment : assignments) spec.settings.assign(assignment);
  Inputs inputs{workload_of(jobs), make_platform(PlatformFile::identical(2), spec.settings)};
  World world(spec, inputs, known_policy(policy).traits);
  world.assemble();
  world.adopt(known_policy(policy).make);
  return run_to_end(world);
}

class AnyPolicy : public ::testing::TestWithParam<std::string> {};

TEST_P(AnyPolicy, MeetsAWindowACapAndCheckpointsTogether) {
  // With one checkpoint a job takes 22 s, so none ends before the window. The cap then lets one run at a time.
  const Outcome outcome = in_world(GetParam(),
                                   {"site.maintenance=21/50", "platform.idle_watts=100", "platform.busy_watts=200",
                                    "power.cap=300", "checkpoint.interval=10", "checkpoint.cost=2"},
                                   {{.run = 20}, {.run = 20}});
  EXPECT_EQ(starts_of(outcome), (Starts{50, 72}));
}

INSTANTIATE_TEST_SUITE_P(Worlds, AnyPolicy, ::testing::Values("fcfs", "easy", "conservative", "neuro-fuzzy", "heft"));

TEST(Worlds, RefuseACapWithoutWatts) {
  EXPECT_TRUE(is_refused([] { in_world("easy", {"power.cap=300"}, {{.run = 1}}); }, "needs nodes with watts"));
}

}  // namespace
}  // namespace egret::checks
