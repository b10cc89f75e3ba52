#include <gtest/gtest.h>

#include "tests/models/gradient/test_world.hpp"

namespace egret::gradient {
namespace {

struct Submitted {
  Seconds time;
  int cores;
  Seconds run_time;
  Seconds spare_time = 0;  ///< Of its limit.
};

/// The starts of the jobs, in whole seconds.
std::vector<int> starts(const std::vector<Submitted>& jobs, int nodes = 4, int cores = 1, bool lends = true) {
  const Cluster cluster({{.name = "n", .count = nodes, .cores = cores}});
  TestWorld world(cluster, cluster, ring(nodes),
                  {.diameter = nodes / 2, .lends = lends, .round_trip = 2 * TestWorld::kLatency});
  for (const Submitted& job : jobs)
    world.at(job.time, [&] { world.submit(world.draw(nodes), {{0, job.cores}}, job.run_time, 0, 0, job.spare_time); });
  world.run_until(1e6);
  EXPECT_EQ(world.violation, "");
  std::vector<int> found(jobs.size(), -1);
  for (const auto& [hunt, time] : world.launches) found[hunt - 1] = static_cast<int>(time);
  return found;
}

TEST(Lending, AJobThatEndsInTimeRunsOnTheNodesThatAWideOneWaitsOn) {
  const std::vector<Submitted> jobs{{0, 2, 100}, {1, 4, 50}, {2, 2, 200}, {3, 2, 90}};
  EXPECT_EQ(starts(jobs), (std::vector{0, 100, 150, 3}));
  EXPECT_EQ(starts(jobs, 2, 2), (std::vector{0, 100, 150, 3}));
  EXPECT_EQ(starts(jobs, 4, 1, /*lends=*/false), (std::vector{0, 100, 150, 150}));
}

TEST(Lending, GoesByLimitsAndNotByRunTimes) {
  EXPECT_EQ(starts({{0, 2, 100}, {1, 4, 50}, {2, 2, 10, 200}}), (std::vector{0, 100, 150}));
  EXPECT_EQ(starts({{0, 2, 100, 900}, {1, 4, 50}, {2, 2, 300}}), (std::vector{0, 302, 2}));
}

TEST(Lending, NodesThatTheWideJobWillNotNeedTakeJobsOfAnyLength) {
  EXPECT_EQ(starts({{0, 2, 100}, {1, 3, 50}, {2, 1, 900}, {3, 1, 900}}), (std::vector{0, 100, 2, 150}));
}

TEST(Lending, TheWideJobTakesItsNodesBackWhenAnotherEndsEarly) {
  // The last job would end in time, but its nodes come free only when the wide one can start.
  EXPECT_EQ(starts({{0, 3, 100, 900}, {1, 4, 50}, {2, 2, 10}}), (std::vector{0, 100, 150}));
}

TEST(Lending, AJobThatCannotStartLendsInItsTurn) {
  EXPECT_EQ(starts({{0, 2, 100}, {1, 4, 50}, {2, 3, 10}, {3, 2, 10}}), (std::vector{0, 100, 150, 3}));
}

TEST(Lending, NoStreamOfShortJobsStarvesAWideOne) {
  std::vector<Submitted> jobs{{0, 1, 100}, {1, 4, 1}};
  for (int time = 2; time < 300; time += 3) jobs.push_back({1.0 * time, 1, 7.5});
  EXPECT_EQ(starts(jobs)[1], 100);
}

}  // namespace
}  // namespace egret::gradient
