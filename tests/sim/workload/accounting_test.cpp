#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "sim/text/series_file.hpp"
#include "sim/workload/transform/selection.hpp"
#include "tests/sim/workload/log_text.hpp"

namespace egret {
namespace {

const JobShape& shape_of(const Workload& workload, JobId job) { return *workload.jobs[job].request.shape; }
Bytes megabytes_per_core(const Workload& workload, JobId job) {
  return workload.jobs[job].request.memory_per_core >> 20;
}

TEST(Accounting, AJobGetsWhatItWasAllocatedUnlessToldOtherwise) {
  const std::string log =
      "JobID|Submit|ElapsedRaw|ReqTRES|AllocTRES|Reservation\n"
      "1|0|60|cpu=2,mem=4G,node=2|cpu=32,mem=32G,node=2|course\n";
  const Workload allocated = read_log_text(log);
  EXPECT_EQ(job_lines(allocated), "1 0 60 32 none");
  EXPECT_EQ(megabytes_per_core(allocated, 0), 1024);
  EXPECT_EQ(shape_of(allocated, 0).reservation, "course");
  const Workload requested = read_log_text(log, {"workload.processors=requested"});
  EXPECT_EQ(job_lines(requested), "1 0 60 2 none");
  EXPECT_EQ(megabytes_per_core(requested, 0), 2048);
}

TEST(Accounting, WhatTheSchedulerChoseIsNoNeed) {
  const Workload workload = read_log_text(
      "JobID|Submit|ElapsedRaw|ReqTRES|AllocTRES\n"
      "1|0|60|cpu=8,node=1|cpu=8,node=3\n"
      "2|0|60|cpu=8,gres/gpu=2,node=1|cpu=8,gres/gpu:v100=2,gres/gpu=2,node=1\n"
      "3|0|60||cpu=8,gres/gpu:v100=2,gres/gpu=2,node=2\n");
  EXPECT_EQ(shape_of(workload, 0).nodes, 0);
  EXPECT_EQ(shape_of(workload, 1), (JobShape{.nodes = 1, .gpus = 2}));
  EXPECT_EQ(shape_of(workload, 2), (JobShape{.nodes = 2, .gpus = 2, .gpu_type = "v100"}));
}

TEST(Accounting, OldVersionsCountGpusAndMemoryInTheirOwnWays) {
  const Workload workload = read_log_text(
      "JobID|Submit|ElapsedRaw|NCPUS|NNodes|ReqGRES|ReqMem\n"
      "1|0|60|8|2|gpu:k80:2,mic:1|2147486648Mn\n2|0|60|8|1|gpu|16?\n3|0|60|8|1|ib:1|0n\n");
  EXPECT_EQ(shape_of(workload, 0), (JobShape{.nodes = 2, .gpus = 4, .gpu_type = "k80", .counted = {{"gres/mic", 2}}}));
  EXPECT_EQ(shape_of(workload, 1).gpus, 1);
  EXPECT_EQ(shape_of(workload, 2).gpus, 0);
  EXPECT_EQ(megabytes_per_core(workload, 0), 3000);
  EXPECT_EQ(megabytes_per_core(workload, 1), 0);
}

TEST(Accounting, OnlyTheAttemptsOfOneJobAreLinked) {
  const Workload workload = read_log_text(
      "JobID|Cluster|User|Submit|Start|ElapsedRaw|NCPUS|State\n"
      "1|a|ann|130|140|5|1|COMPLETED\n1|a|ann|0|10|100|1|PREEMPTED\n"   // The later attempt comes first.
      "2|a|ann|200|200|5|1|COMPLETED\n2|a|ann|900|900|5|1|COMPLETED\n"  // The ids have wrapped around.
      "3|a|ann|300|300|5|1|NODE_FAIL\n3|b|ann|300|300|5|1|COMPLETED\n",
      {"workload.cluster=a"});
  ASSERT_EQ(workload.jobs.size(), 5U);
  ASSERT_EQ(workload.dependencies.size(), 1U);
  const Dependency& link = workload.dependencies.front();
  EXPECT_EQ(std::tuple(link.job, link.predecessor, link.delay), std::tuple(1U, 0U, 20.0));
  EXPECT_EQ(workload.recorded_run(0).wait, 10);
  EXPECT_EQ(workload.recorded_run(1).start, 140);
}

TEST(Accounting, ThrottlesComeFromIdsAndCommands) {
  const Workload workload = read_log_text(
      "JobID|Submit|ElapsedRaw|NCPUS|State|SubmitLine\n5_0|0|9|1|COMPLETED|\n5_1|0|9|1|COMPLETED|\n5_[2-9%1]|0|0|1|"
      "PENDING|\n"
      "6_0|0|9|1|COMPLETED|sbatch -o %j.out -a 0-2%2 "
      "x\n6_1|0|9|1|COMPLETED|\n6_2|0|9|1|COMPLETED|\n7_0|0|9|1|COMPLETED|\n");
  ASSERT_EQ(workload.arrays.size(), 2U);
  EXPECT_EQ(std::pair(workload.arrays[0].most_active, workload.arrays[0].tasks),
            std::pair(1, std::vector<JobId>{0, 1}));
  EXPECT_EQ(std::pair(workload.arrays[1].most_active, workload.arrays[1].tasks),
            std::pair(2, std::vector<JobId>{2, 3, 4}));
}

/// Hourly jobs of half an hour from day 30, after one that was running then and one that was waiting.
std::string log_with_lead_in() {
  std::string log = "JobID|Submit|Start|ElapsedRaw|NCPUS\n1|0|2500000|100000|1\n2|100|2600000|1800|1\n";
  for (int hour = 0; hour < 41; ++hour) log += fmt::format("{0}|{1}|{1}|1800|1\n", hour + 3, 2592000 + 3600 * hour);
  return log;
}

TEST(Accounting, JobsFromBeforeTheExportStandAsTheyDid) {
  const Workload workload = read_log_text(log_with_lead_in());
  EXPECT_EQ(workload.export_start, 2593800);
  EXPECT_TRUE(
      job_lines(workload).starts_with("1 2500000 100000 1 none, 3 2592000 1800 1 none, 2 2593799 1800 1 none, 4 "));
  EXPECT_EQ(workload.recorded_run(2).start, 2600000);
  EXPECT_DOUBLE_EQ(*offered_load(workload, Cluster({{.name = "one"}})), 40 * 1800 / (39 * 3600.0));
  EXPECT_EQ(read_log_text(log_with_lead_in(), {"workload.export_start=1970-01-31"}).export_start, 2592000);
  EXPECT_EQ(read_log_text(log_with_lead_in(), {"workload.export_start=none"}).jobs[1].request.submit, 100);
}

TEST(SacctJson, ReadsTheSpellingsOfLaterVersions) {
  const Workload workload = read_log_text(sample_text("sample.sacct.json"));
  EXPECT_EQ(job_lines(workload), "20_3 1709280030 600 8 3600, 22 1709280100 30 1 none");
  EXPECT_EQ(shape_of(workload, 0), (JobShape{.nodes = 2,
                                             .gpus = 2,
                                             .gpu_type = "a100",
                                             .exclusive = true,
                                             .partition = "gpu",
                                             .account = "lab",
                                             .qos = "normal",
                                             .reservation = "course"}));
  EXPECT_EQ(megabytes_per_core(workload, 0), 2048);
}

TEST(Pbs, ReadsTorqueAndPbsProfessional) {
  const Workload workload = read_log_text(sample_text("sample.pbs"));
  EXPECT_EQ(job_lines(workload),
            "7.head 1709280000 600 8 360000, 8[1].head 1709280200 520 16 3600, 8[1].head#2 1709280720 900 16 3600");
  EXPECT_EQ(shape_of(workload, 0), (JobShape{.nodes = 2, .gpus = 2, .features = {"fast"}, .partition = "batch"}));
  EXPECT_EQ(shape_of(workload, 1),
            (JobShape{.nodes = 1, .gpus = 2, .exclusive = true, .partition = "long", .account = "wet lab"}));
  EXPECT_EQ(megabytes_per_core(workload, 0), 2048);
  EXPECT_EQ(megabytes_per_core(workload, 1), 2048);
  EXPECT_EQ(workload.dependencies.size(), 1U);
  EXPECT_EQ(workload.node_lists[*workload.recorded_run(0).nodes], "n1,n2");
  EXPECT_EQ(workload.skipped.size(), 2U);
}

TEST(Pbs, RefusesDamagedRecords) {
  const std::string sample = sample_text("sample.pbs");
  EXPECT_TRUE(log_is_refused(boost::replace_first_copy(sample, "2gb", "2bags"), "log:3: Resource_List.pmem"));
  EXPECT_TRUE(
      log_is_refused(boost::replace_first_copy(sample, "00:10:00\n", "00:10:00 "), "log:3: the line holds two"));
  EXPECT_TRUE(log_is_refused(sample.substr(0, sample.find(" end=")), "log:3: the record is cut short"));
}

class MappedTable : public testing::Test {
 protected:
  Workload read(std::string_view table, std::string_view mapping) {
    write_file(file_, mapping);
    return read_log_text(table, {"workload.mapping=" + file_});
  }
  testing::AssertionResult refuses(std::string_view table, std::string_view mapping, std::string_view words) {
    return is_refused([&] { read(table, mapping); }, words);
  }
  void TearDown() override { std::filesystem::remove(file_); }

 private:
  std::string file_ = fmt::format("{}egret-{}.mapping", testing::TempDir(), getpid());
};

TEST_F(MappedTable, ReadsUnitsAndQuotedCells) {
  const std::string table = boost::replace_first_copy(sample_text("sample.csv"), "step 1", "\"\"step\"\"\n1");
  const Workload workload = read(table, sample_text("sample.mapping.json"));
  EXPECT_EQ(job_lines(workload), "7 1709280000 600 8 3600, 8 1710316900 5200 16 7200");
  EXPECT_EQ(workload.executables[0], "relax, \"step\"\n1");
  EXPECT_EQ(megabytes_per_core(workload, 0), 2 * 16384 / 8);
  EXPECT_EQ(megabytes_per_core(workload, 1), 1536 / 16);
  EXPECT_EQ(workload.recorded_run(1).wait, 100);
  EXPECT_EQ(workload.skipped.at(0).line, 5U);
}

TEST_F(MappedTable, ReadsFormatsWaitsAndWholeNodes) {
  const Workload workload =
      read("when;queued;ran;nodes\n02/01/1970 00:01;0,5;1 days 00:00:02;3\n", R"({"decimal": ",", "columns": {
      "submit": {"column": "when", "format": "%d/%m/%Y %H:%M"}, "wait": {"column": "queued", "unit": "h"},
      "run_time": "ran", "nodes": "nodes"}})");
  EXPECT_EQ(job_lines(workload), "1 86460 86402 3 none");
  EXPECT_EQ(workload.recorded_run(0).wait, 1800);
  EXPECT_EQ(shape_of(workload, 0), (JobShape{.nodes = 3, .exclusive = true}));
}

TEST_F(MappedTable, GuessesNothing) {
  const std::string mapping = R"({"columns": {"submit": "at", "run_time": "ran", "cores": "n"}})";
  EXPECT_TRUE(refuses("at,ran,n\n2024-03-01,60,1\n", mapping, "log:2: ran: cannot read '60'"));
  EXPECT_TRUE(refuses("at,ran,n\n2024-03-01,10:30,1\n", mapping, "log:2: ran"));
  EXPECT_TRUE(refuses("at,ran,n\n01/03/2024,0:01:00,1\n", mapping, "\"format\""));
  EXPECT_TRUE(refuses("at,ran,n\n2024-03-01,0:01:00,1.000\n", mapping, "thousands separator"));
  EXPECT_TRUE(refuses("at,ran,n\n2024-03-01,0:01:00,1,024\n", mapping, "4 cells under a header of 3"));
  EXPECT_TRUE(refuses("at,rann,n\n2024-03-01,0:01:00,1\n", mapping, "did you mean 'rann'"));
  EXPECT_TRUE(refuses("at,ran,n\n2024-03-01,\"0:01:00,1\n2024-03-01,0:01:00,1\n", mapping, "log:2: a quote is opened"));
}

TEST_F(MappedTable, TheProposalReadsTheTable) {
  std::string proposal;
  try {
    read_log_text(sample_text("sample.csv"));
  } catch (const UnmappedTable& table) {
    proposal = table.proposal();
  }
  EXPECT_NE(proposal.find("the unit is a guess"), std::string::npos);
  EXPECT_EQ(job_lines(read(sample_text("sample.csv"), proposal)), "7 1709280000 600 8 3600, 8 1710316900 5200 16 7200");
}

TEST_F(MappedTable, TheProposalPassesOverCellsWithNoValue) {
  const std::string table = "submit,runtime,cores\n0,60,1\n5,NULL,1\n9,\\N,1\n";
  std::string proposal;
  try {
    read_log_text(table);
  } catch (const UnmappedTable& unmapped) {
    proposal = unmapped.proposal();
  }
  EXPECT_EQ(job_lines(read(table, proposal)), "1 0 60 1 none");
}

TEST(SeriesFile, AQuotedCellMayRunOverLines) {
  std::istringstream bytes("time,\"Price\n(EUR)\",note\n0,250,\"one\n\ntwo\"\n3600,300,\n");
  TextInput input(bytes, "prices");
  std::vector<std::string> notices;
  const SeriesFile file = SeriesFile::read(input, {std::nullopt, {"price"}}, notices);
  EXPECT_EQ(file.heading, "price\n(eur)");
  ASSERT_EQ(file.steps.size(), 2U);
  EXPECT_EQ(std::tuple(file.steps[0].value, file.steps[1].time, file.steps[1].value), std::tuple(250, 3600, 300));
}

TEST(UnknownFiles, AreCalledWhatTheySeemToBe) {
  EXPECT_TRUE(log_is_refused("# ours\nNodeName=n[1-4] CPUs=4\n", "give it to --platform"));
  EXPECT_TRUE(log_is_refused("   JOBID PARTITION     NAME\n 7 main a\n", "squeue"));
  EXPECT_TRUE(log_is_refused("\"JOB_FINISH\" \"10.1\" 1709280000 7\n", "LSF"));
  EXPECT_TRUE(log_is_refused(std::string("PK\3\4\0\0", 6), "zip archive or a spreadsheet"));
  EXPECT_TRUE(log_is_refused("Dear colleague,\nhere are the 3 logs.\n", "it begins 'Dear colleague,'"));
  EXPECT_TRUE(log_is_refused("1 0 -1 60 4\n", "complete it with -1"));
}

}  // namespace
}  // namespace egret
