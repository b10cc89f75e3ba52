#include <boost/algorithm/string/replace.hpp>

#include "sim/text/slurm_values.hpp"
#include "tests/sim/workload/log_text.hpp"

namespace egret {
namespace {

TEST(Sacct, ReadsJobsButNotStepsOrJobsThatNeverStarted) {
  const Workload workload = read_log_text(sample_text("sample.sacct"));
  EXPECT_EQ(job_lines(workload),
            "101 1709280000 600 8 3600, 102_1 1709280060 93600 4 172800, 102_2 1709280060 30 4 none, "
            "104 1710320400 1820 16 1800, 105 1710321000 300 16 none");
  ASSERT_EQ(workload.skipped.size(), 1U);
  EXPECT_EQ(workload.skipped[0].reason, "never started");
  EXPECT_TRUE(workload.is_unfinished(4));
  std::vector<Bytes> megabytes;
  megabytes.reserve(workload.jobs.size());
  for (const Job& job : workload.jobs) megabytes.push_back(job.request.memory_per_core >> 20);
  EXPECT_EQ(megabytes, (std::vector<Bytes>{2 * 4096 / 8, 500, 16384 / 4, 64000 / 16, 64000 / 16}));
  EXPECT_EQ(workload.users[*workload.jobs[0].request.user], "zoë");
  EXPECT_EQ(workload.executables[*workload.jobs[0].request.executable], "relax, step 1");
  EXPECT_EQ(workload.queues[*workload.jobs[3].request.queue], "long");
}

TEST(Sacct, TakesColumnsInAnyOrderAndSpelling) {
  EXPECT_EQ(job_lines(read_log_text("TimelimitRaw|ncpus|ElapsedRaw|JobIDRaw|Submit|\n2|1K|90|7|1000|\n")),
            "7 1000 90 1024 120");
  const Workload tres =
      read_log_text("JobID|Submit|Start|End|AllocTRES\n7|1000|1010|1100|billing=9,cpu=4,mem=8G,node=1\n");
  EXPECT_EQ(job_lines(tres), "7 1000 90 4 none");
  EXPECT_EQ(tres.jobs[0].request.memory_per_core, Bytes{2} << 30);
  EXPECT_EQ(job_lines(read_log_text("JobID,JobName,Submit,Elapsed,NCPUS\r\n7,\"a,b\",1970-01-02 00:00,01:30,4\r\n")),
            "7 86400 90 4 none");
}

TEST(Sacct, JoinedExportsMayOverlapAndChangeColumns) {
  const Workload workload = read_log_text(sample_text("sample.sacct") + sample_text("sample.sacct") +
                                          "JobID|Submit|ElapsedRaw|NCPUS\n200|1720000000|5|1\n");
  EXPECT_EQ(workload.jobs.size(), 6U);
  EXPECT_EQ(workload.skipped.size(), 7U);
}

TEST(Sacct, FreeTextMayHoldTheSeparatorAndLineEnds) {
  const Workload workload = read_log_text(
      "JobID|JobName|Submit|Constraints|SubmitLine|ElapsedRaw|NCPUS\n"
      "1|a|b|1700000000|x|y|sbatch -C x|y --wrap ls | wc\n\n# done|60|4\n2|c|1700000001|||30|2\n");
  EXPECT_EQ(job_lines(workload), "1 1700000000 60 4 none, 2 1700000001 30 2 none");
  EXPECT_EQ(workload.executables[0], "a|b");
  EXPECT_EQ(workload.jobs[0].request.shape->features, std::vector<std::string>{"x|y"});
}

TEST(Sacct, TakesAnyDelimiterAndNoHeader) {
  const std::string jobs = "7 1700000000 60 4 none";
  EXPECT_EQ(job_lines(read_log_text("JobID State Submit ElapsedRaw NCPUS\n7 CANCELLED by 0 1700000000 60 4\n")), jobs);
  EXPECT_EQ(job_lines(read_log_text("JobID::Submit::ElapsedRaw::NCPUS\n7::1700000000::60::4\n")), jobs);
  const std::string_view columns = "workload.columns=JobID%20, submit,ElapsedRaw,NCPUS";
  EXPECT_EQ(job_lines(read_log_text("7,1700000000,60,4\n", {columns})), jobs);
  EXPECT_EQ(job_lines(read_log_text("7|1700000000|60|4|\n", {columns})), jobs);
  EXPECT_EQ(job_lines(read_log_text("7x1700000000x60x4\n", {columns, "workload.delimiter=x"})), jobs);
}

TEST(Sacct, RefusesWhatIsAmbiguous) {
  const std::string sample = sample_text("sample.sacct");
  const auto with = [&](const char* from, const char* to) { return boost::replace_first_copy(sample, from, to); };
  EXPECT_TRUE(log_is_refused(with("|8|8|", "|8|8|8|"), "log:2: 15 cells for 14 columns"));
  EXPECT_TRUE(log_is_refused(sample.substr(0, sample.size() - 20), "log:8: the line is cut short"));
  EXPECT_TRUE(log_is_refused(with("2024-03-01T08:00:00", "01/03/2024 08:00"), "log:2: Submit"));
  EXPECT_TRUE(log_is_refused(with("2024-03-01T08:00:00", "45352.333"), "log:2: Submit"));
  EXPECT_TRUE(log_is_refused(with("|8|8|", "|nan|8|"), "log:2: ReqCPUS"));
  EXPECT_TRUE(log_is_refused(sample + "Total|||||||||9||||\n", "log:9: 'Total' is not a job id"));
  EXPECT_TRUE(log_is_refused(with("Submit", "Eligible"), "log:1: the column Submit is missing"));
  EXPECT_TRUE(log_is_refused(sample.substr(sample.find("102_1")), "without --noheader"));
  EXPECT_TRUE(log_is_refused("JobID Submit Elapsed NCPUS\n----- ------ ------- -----\n7_10+   1000   01:00     4\n",
                             "'7_10+' is cut short"));
  EXPECT_TRUE(log_is_refused("JobID|JobName|Comment|Submit|Elapsed|NCPUS\n7|a|b|c|1700000000|01:00|4\n", "ambiguous"));
  const std::string header = "JobID|Submit|ElapsedRaw|NCPUS|AllocTRES\n";
  EXPECT_TRUE(log_is_refused(header + "7|0|1.400|1|cpu=1\n", "no thousands separator"));
  EXPECT_TRUE(log_is_refused(header + "7|0|60|1|gpu:2\n", "log:2: AllocTRES"));
  EXPECT_TRUE(log_is_refused(header + "7.0|0|60|1|cpu=1\n", "every id has a dot"));
}

TEST(SacctValues, TimesAndDurations) {
  EXPECT_EQ(sacct::parse_time("2024-02-29T12:00:00"), 1709208000);
  EXPECT_EQ(sacct::parse_time("2024-02-29T13:30:00+01:30"), 1709208000);
  EXPECT_EQ(sacct::parse_time("2024-02-29T07:00:00-0500"), 1709208000);
  EXPECT_EQ(sacct::parse_time("2023-02-29T12:00:00"), std::nullopt);
  EXPECT_EQ(sacct::parse_duration("365-00:00:01"), 365 * 86400 + 1);
  EXPECT_EQ(sacct::parse_duration("2-12"), 60 * 3600);
  EXPECT_EQ(sacct::parse_duration("1-00:30"), 86400 + 1800);
  EXPECT_EQ(sacct::parse_duration("05:07.5"), 307.5);
  for (const char* bad : {"90", "1:2:3:4", "00:99", "-1", "1:"})
    EXPECT_EQ(sacct::parse_duration(bad), std::nullopt) << bad;
}

}  // namespace
}  // namespace egret
