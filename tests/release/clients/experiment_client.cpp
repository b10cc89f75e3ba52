// Runs and explains through egret::simulator, in a copy of tests/release/inputs. Run one test in each process.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "sim/engine/simulation.hpp"
#include "sim/experiment/explain/explain.hpp"
#include "sim/experiment/explain/wait_text.hpp"
#include "sim/experiment/manifest.hpp"
#include "sim/experiment/policy_view.hpp"
#include "sim/experiment/run.hpp"
#include "sim/output/metrics.hpp"

namespace egret {
namespace {

TEST(Experiment, Run) {
  run({.workload = "log.swf", .policy = "fcfs"}, "out");
  const JsonDocument summary = JsonDocument::load("out/summary.json");
  EXPECT_EQ(summary.root().at("mean_wait").number(), (0 + 90 + 180 + 170) / 4.0);
  EXPECT_EQ(read_manifest("out/manifest.json").spec.policy, "fcfs");
}

TEST(Experiment, LoadInputsAndSummarize) {
  const RunSpec spec{.workload = "log.swf", .platform = "platform.json"};
  Inputs inputs = load_inputs(spec);
  Scheduler scheduler(spec, inputs.workload, inputs.platform);
  assemble(scheduler);
  const Outcome outcome = scheduler.run();
  EXPECT_EQ(outcome.records.at(1).start - inputs.workload.jobs.at(1).request.submit, 90);
  EXPECT_EQ(summarize(inputs.workload, inputs.platform.cluster(), outcome).at("mean_wait"), (90 + 40) / 4.0);
}

TEST(Experiment, ExplainsAStoredRun) {
  const PastSchedule schedule = read_past_schedule("written/plain");
  const PastJob& job = schedule.jobs.at(1);
  EXPECT_EQ(std::tuple(job.name, job.request.cores, job.start, job.wait(), job.run_time()),
            std::tuple("2", 4, 1100, 90, 100));

  const WaitAnalysis analysis = analyze_wait(schedule, job);
  EXPECT_EQ(analysis.time_by_cause[static_cast<std::size_t>(WaitCause::kCores)], 90);
  EXPECT_EQ(analysis.core_holders.at(0).job->name, "1");
  EXPECT_EQ(analysis.core_holders.at(0).amount, 3 * 90);
  EXPECT_EQ(analysis.overtakers.size(), 2U);
  EXPECT_EQ(spoken_duration(90), "1 min 30 s");
  EXPECT_NE(wait_text(job, analysis).find("1 min 30 s"), std::string::npos);

  const JobExplanation explanation = explain_from_results("written/plain", "2");
  EXPECT_EQ(explanation.start, 1100);
  EXPECT_NE(explanation.text.find(job_text(schedule.cluster, job)), std::string::npos);
}

TEST(Experiment, ExplainsByRepeating) { EXPECT_EQ(explain_job({.workload = "log.swf"}, "4").at("start"), 1070); }

}  // namespace
}  // namespace egret
