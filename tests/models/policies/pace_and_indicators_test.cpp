#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "models/fuzzy/evaluation_model.hpp"
#include "models/planner/expected_ends.hpp"
#include "models/policies/fuzzy/indicators.hpp"
#include "models/policies/fuzzy/machine_pace.hpp"

namespace egret {
namespace {

RunningJob running(const JobRequest& job, Seconds start) {
  return {.request = &job,
          .asked = &job,
          .start = start,
          .deadline = start + job.limit,
          .grant = {{0, job.cores}},
          .cores = {}};
}

TEST(MachinePace, ReplacesAnEstimateWithTheRunTime) {
  MachinePace pace(10);
  const JobRequest wide{.cores = 10, .submit = 0};
  const JobRequest narrow{.cores = 5, .submit = 7200};
  pace.on_start(running(wide, 0), wide.cores, 36'000);
  EXPECT_EQ(pace.longest_backlog(0), 36'000 - 3600);
  pace.on_finish(running(wide, 0), 10'800);
  pace.on_start(running(narrow, 10'800), narrow.cores, 21'600);
  // The two have the same area. Three hours of work come in hour 0 and three more in hour 2, after which three are
  // done.
  EXPECT_EQ(pace.time_scale(), (10'800 + 21'600) / 2);
  EXPECT_EQ(pace.longest_backlog(10'800), 10'800);
}

TEST(PoolPaces, MeasureAJobInTheResourceThatBindsInItsPool) {
  const Cluster cluster(
      {{.name = "cpu", .count = 10, .cores = 8}, {.name = "gpu", .count = 2, .cores = 8, .accelerators = 2}});
  Pools pools(cluster);
  const JobShape one_gpu{.gpus = 1};
  const JobRequest with_gpu{.cores = 1, .pool = pools.add({1}, 0), .shape = &one_gpu};
  const JobRequest without{.cores = 1, .pool = with_gpu.pool};
  PoolPaces paces(pools);
  paces.update(0);
  paces.on_start(running(with_gpu, 0), 36'000);
  paces.update(3600);
  // One of four GPUs is as much as four of the pool's sixteen cores. Ten hours of that take the pool two and a half.
  EXPECT_EQ(std::tuple(paces.width_of(with_gpu), paces.of(with_gpu).longest_backlog), std::tuple(4, 9000 - 3600));
  EXPECT_EQ(std::tuple(paces.width_of(without), paces.of(without).longest_backlog), std::tuple(1, 0));
}

TEST(ExpectedEnds, CorrectsAnEstimateThatRunsOut) {
  const Cluster cluster({{.name = "a", .count = 4}});
  const JobRequest request{.limit = 2000};
  const RunningJob job = running(request, 1000);
  ExpectedEnds ends(cluster);
  ends.add(job, 100);
  EXPECT_FALSE(ends.correct(1099));
  for (const auto& [now, end] : {std::pair{1100, 1160}, {1160, 1400}, {2500, 2900}, {2900, 3000}}) {
    EXPECT_TRUE(ends.correct(now));
    EXPECT_EQ(ends.end_of(job), end);
  }
}

TEST(Indicators, AreUnknownUntilThereIsEvidence) {
  const auto document = parse_json(R"({"characteristics": ["user_last", "twin_share", "user_running"]})", "m");
  const Cluster cluster({{.name = "a", .count = 4}});
  Indicators indicators(cluster, fuzzy::read_evaluation_model(document, Indicators::names()));
  const auto measure = [&](const JobRequest& job, Seconds now, const std::string& name) {
    return indicators.measure(job, now)[std::ranges::find(Indicators::names(), name) - Indicators::names().begin()];
  };
  const JobRequest job{.limit = 3996, .user = 0};
  EXPECT_TRUE(measure(job, 0, "user_last").is_unknown());

  indicators.on_start(running(job, 0));
  EXPECT_NEAR(measure(job, 99, "user_running").low, 2.0 / 6, 1e-12);
  indicators.on_finish(running(job, 0), {.run_time = 999}, 999);
  EXPECT_NEAR(measure(job, 999, "user_last").low, 3.0 / 6, 1e-12);
  EXPECT_EQ(measure(job, 999, "twin_share"), fuzzy::crisp(0.25));
  EXPECT_EQ(measure(job, 999, "user_running"), fuzzy::crisp(0));
  EXPECT_TRUE(measure({.cores = 2, .limit = 3996, .user = 0}, 999, "twin_share").is_unknown());
  EXPECT_TRUE(measure({.limit = 3996}, 999, "user_last").is_unknown());
}

}  // namespace
}  // namespace egret
