#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "sim/workload/batsim/batsim.hpp"
#include "sim/workload/transform/selection.hpp"
#include "tests/sim/workload/log_text.hpp"

namespace egret {
namespace {

const Cluster& sixteen_cores() {
  static const Cluster kCluster({NodeClass{.name = "node", .count = 16, .bandwidth = 1e8}});
  return kCluster;
}

Workload transformed(std::string_view text, Assignments assignments, std::uint64_t seed = 1,
                     const Cluster& cluster = sixteen_cores()) {
  Workload workload = read_log_text(text, assignments);
  transform_workload(workload, cluster, settings_of(assignments), seed);
  return workload;
}

Workload transformed_sample(Assignments assignments, std::uint64_t seed = 1) {
  return transformed(sample_text("sample.swf"), assignments, seed);
}

TEST(Transform, WindowsAreHalfOpenAndKeepTheClock) {
  const Workload first = transformed_sample({"workload.start=10", "workload.duration=30"});
  EXPECT_EQ(job_lines(first), "2 10 2500 8 3600, 3 20.5 30.25 2 30.25");
  EXPECT_TRUE(first.skipped.empty());
  const Workload second = transformed_sample(
      {"workload.start=10", "workload.duration=30", "workload.window=1", "workload.dependencies=true"});
  EXPECT_EQ(job_lines(second), "5 40 700 16 600");
  EXPECT_TRUE(second.dependencies.empty());
  EXPECT_TRUE(is_refused([] { transformed_sample({"workload.start=2000"}); }, "spans 1300 s"));
  EXPECT_TRUE(is_refused([] { transformed_sample({"workload.window=1"}); }, "workload.duration"));
}

TEST(Transform, FirstJobsKeepTheSkippedRecordsAmongThem) {
  EXPECT_EQ(transformed_sample({"workload.jobs=3"}).skipped.size(), 0U);
  EXPECT_EQ(transformed_sample({"workload.jobs=4"}).skipped.size(), 1U);
  EXPECT_EQ(transformed_sample({"workload.jobs=4"}).jobs.size(), 4U);
  EXPECT_EQ(transformed_sample({"workload.jobs=99"}).jobs.size(), 6U);
}

TEST(Transform, LoadScalesTheGapsBetweenArrivals) {
  constexpr double kCoreSeconds = 4 * 100 + 8 * 2500 + 2 * 30.25 + 16 * 600 + 12 * 12000;
  const Workload workload = transformed_sample({"workload.load=0.5"});
  EXPECT_NEAR(workload.jobs[5].request.submit, kCoreSeconds / 16 / 0.5, 1e-9);
  EXPECT_NEAR(workload.jobs[1].request.submit, kCoreSeconds / 16 / 0.5 / 130, 1e-9);

  const Cluster mixed({NodeClass{.name = "slow", .count = 8}, NodeClass{.name = "fast", .count = 8, .speed = 3e9}});
  EXPECT_NEAR(*offered_load(workload, mixed), 0.25, 1e-12);
  EXPECT_TRUE(is_refused([] { transformed_sample({"workload.jobs=1", "workload.load=1"}); }, "one instant"));
}

TEST(Transform, SizesRoundToAtLeastOne) {
  const auto sizes = [](const Workload& workload) {
    std::vector<int> cores;
    cores.reserve(workload.jobs.size());
    for (const Job& job : workload.jobs) cores.push_back(job.request.cores);
    return cores;
  };
  EXPECT_EQ(sizes(transformed_sample({"workload.size_scale=0.3"})), (std::vector{1, 2, 1, 5, 1, 4}));
  const Cluster larger({NodeClass{.name = "node", .count = 32}});
  EXPECT_EQ(sizes(transformed(sample_text("sample.swf"), {"workload.size_to_platform=true"}, 1, larger)),
            (std::vector{8, 16, 4, 32, 2, 24}));
}

TEST(Transform, EstimatesNeverChangeHowLongAJobRuns) {
  EXPECT_EQ(
      job_lines(transformed_sample({"workload.estimates=exact"})),
      "1 0 100 4 100, 2 10 2500 8 2500, 3 20.5 30.25 2 30.25, 5 40 700 16 600, 6 1250 0 1 1, 7 1300 12000 12 12000");
  std::set<Seconds> limits;
  for (int seed = 1; seed <= 40; ++seed) {
    limits.insert(
        transformed_sample({"workload.estimates=noisy", "workload.estimate_noise=3"}, seed).jobs[0].request.limit);
  }
  EXPECT_EQ(limits.size(), 40U);
  EXPECT_NEAR(*limits.begin(), 125, 25);
  EXPECT_NEAR(*limits.rbegin(), 375, 25);
}

TEST(Transform, WarmupStartsAtTheFirstSelectedJob) {
  EXPECT_EQ(transformed_sample({"workload.start=10", "workload.warmup=25"}).measured_from, 35);
  EXPECT_TRUE(is_refused([] { transformed_sample({"workload.warmup=1301"}); }, "no job to measure"));
}

TEST(Transform, ResamplingMovesWholeWeeksOfEachUser) {
  constexpr int kWeekSeconds = 604800;
  std::string log;  // Each of two users has two jobs in each of three weeks. The run time tells the week.
  for (int i = 0; i < 12; ++i) {
    log +=
        fmt::format("{} {} -1 {} 1 -1 -1 1 9 -1 1 {} 1 1 1 1 -1 -1\n", i, i / 4 * kWeekSeconds + i % 4, i / 4, i % 2);
  }
  const Workload workload = transformed(log, {"workload.resample_weeks=50"});
  ASSERT_EQ(workload.jobs.size(), 200U);
  std::set<std::pair<Seconds, Seconds>> sources;
  for (JobId id = 0; id < 200; ++id) {
    const Job& job = workload.jobs[id];
    const auto week = static_cast<int>(id / 4);
    EXPECT_EQ(job.request.submit, week * kWeekSeconds + id % 4);
    EXPECT_EQ(job.run_time, workload.jobs[id ^ 2].run_time);
    EXPECT_EQ(workload.job_names[id], fmt::format("{}@{}", 4 * job.run_time + id % 4, week));
    sources.emplace(job.run_time, workload.jobs[id ^ 1].run_time);
  }
  EXPECT_EQ(sources.size(), 9U);  // The users draw independently.
  EXPECT_EQ(job_lines(workload), job_lines(transformed(log, {"workload.resample_weeks=50"})));
  EXPECT_NE(job_lines(workload), job_lines(transformed(log, {"workload.resample_weeks=50"}, 2)));
  EXPECT_EQ(transformed(log, {"workload.resample=true"}).jobs.size(), 12U);
}

TEST(Transform, MemoryThatFitsNowherePointsToItsUnit) {
  std::string log;
  for (int i = 0; i < 10; ++i) log += fmt::format("{0} {0} -1 5 2 -1 -1 2 9 2147483648 1 1 1 1 1 1 -1 -1\n", i);
  const Cluster cluster({NodeClass{.name = "node", .cores = 4, .memory = Bytes{8} << 30}});
  EXPECT_TRUE(is_refused([&] { transformed(log, {}, 1, cluster); }, "workload.memory=bytes-per-job"));
  EXPECT_TRUE(transformed(log, {"workload.memory=bytes-per-job"}, 1, cluster).notices.empty());
}

TEST(Batsim, ParallelTasksTakeTheLongerOfComputingAndSending) {
  // Job 1 computes 6e9 flop at 1e9 flop/s. Job 3 sends 5e8 bytes to each of 2 others at 1e8 bytes/s.
  const Workload workload = transformed(sample_text("batsim_workload.json"), {});
  EXPECT_EQ(job_lines(workload), "two 0 20.5 2 30, 1 10 6 4 100, 3 20 10 3 10, 4 20 20.5 1 5");
  EXPECT_EQ(workload.processors, 4);
}

TEST(Batsim, AStorageMayBeNamedAsAHost) {
  const Workload workload = read_log_text(R"({"jobs": [{"id": 1, "subtime": 0, "res": 1, "profile": "io"}],
      "profiles": {"io": {"type": "parallel_homogeneous_pfs", "bytes_to_read": 1, "host": "nfs"}}})");
  EXPECT_EQ(workload.profiles->by_name.at("io").storage, "nfs");
}

TEST(Batsim, RefusesOtherProfilesByName) {
  const auto with = [](const char* from, const char* to) {
    return boost::replace_first_copy(sample_text("batsim_workload.json"), from, to);
  };
  EXPECT_TRUE(log_is_refused(with("\"delay\"", "\"smpi\""), "profiles.wait.type: profiles of the type 'smpi'"));
  EXPECT_TRUE(log_is_refused(with("\"compute\"", "\"absent\""), "jobs[0].profile: there is no profile 'absent'"));
  EXPECT_TRUE(log_is_refused(with("\"res\": 2", "\"res\": 0"), "jobs[1].res"));
}

}  // namespace
}  // namespace egret
