#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/random/uniform_int_distribution.hpp>

#include "models/core/random.hpp"
#include "sim/workload/swf/swf_line.hpp"
#include "tests/fuzz/fuzz_support.hpp"
#include "tests/sim/workload/log_text.hpp"

namespace egret {
namespace {

constexpr std::string_view kSampleJobs =
    "1 0 100 4 200, 2 10 2500 8 3600, 3 20.5 30.25 2 30.25, 5 40 700 16 600, 6 1250 0 1 60, 7 1300 12000 12 14400";

std::string swf_record(int id, double submit, double run_time, int status = 1, int preceding = -1) {
  return fmt::format("{} {} -1 {} 2 -1 -1 4 100 -1 {} 1 1 1 1 1 {} 5\n", id, submit, run_time, status, preceding);
}

TEST(Swf, FollowsTheReadingRules) {
  const Workload workload = read_log_text(sample_text("sample.swf"));
  EXPECT_EQ(job_lines(workload), kSampleJobs);
  EXPECT_EQ(workload.processors, 16);
  ASSERT_EQ(workload.skipped.size(), 1U);
  EXPECT_EQ(workload.skipped[0].line, 7U);
  EXPECT_EQ(workload.skipped[0].reason, "no run time");
  EXPECT_EQ(workload.repairs.at("no requested time, run time used"), 1);
  EXPECT_EQ(workload.jobs[0].request.memory_per_core, 1024 * 1024);
  EXPECT_EQ(workload.jobs[0].used_memory_per_core, 900 * 1024);
  EXPECT_EQ(workload.users[*workload.jobs[4].request.user], "3");
  EXPECT_TRUE(workload.dependencies.empty());
  EXPECT_EQ(workload.notices.size(), 1U);
}

TEST(Swf, MachineIsMaxProcsElseMaxNodesElseTheWidestJob) {
  EXPECT_EQ(read_log_text("; MaxProcs: 64\n; MaxNodes: 8\n" + swf_record(1, 0, 1)).processors, 64);
  EXPECT_EQ(read_log_text("; MaxProcs: -1\n;MaxNodes:\t8 (two racks)\n" + swf_record(1, 0, 1)).processors, 8);
  EXPECT_EQ(read_log_text(swf_record(1, 0, 1)).processors, 4);
  EXPECT_TRUE(log_is_refused("; MaxProcs: 1,024\n" + swf_record(1, 0, 1), "log:1: MaxProcs"));
}

TEST(Swf, ReadsFilesAsPeopleSaveThem) {
  const std::string clean = sample_text("sample.swf");
  const std::size_t first_record = clean.find("1 0 5");
  const auto in_records = [&](const char* from, const char* to) {
    return clean.substr(0, first_record) + boost::replace_all_copy(clean.substr(first_record), from, to);
  };
  std::string utf16 = "\xff\xfe";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (const std::string& text :
       {boost::replace_all_copy(clean, "\n", "\r\n"), boost::replace_all_copy(clean, "\n", "\r"),
        "\xef\xbb\xbf" + clean, utf16, clean.substr(0, clean.size() - 1), "id submit wait\n" + clean,
        in_records(" ", "\t"), in_records(" ", "\t\t"), in_records(" ", ","), in_records(" ", ";"),
        in_records("\n", "\n\n  ; d\xe9j\xe0 vu\n"), in_records("\n", " {7,7} q_1d\n"), in_records("\n", "; note\n")}) {
    const Workload workload = read_log_text(text);
    EXPECT_EQ(job_lines(workload), kSampleJobs) << text;
    EXPECT_EQ(workload.processors, 16);
  }
}

TEST(Swf, ReadsNumbersOfEveryLengthInEveryColumn) {
  const auto with = [](int field, const std::string& text) {
    std::vector<std::string> fields(SwfLine::kFieldCount, "-1");
    fields[field] = text;
    return fmt::to_string(fmt::join(fields, " "));
  };
  for (int field = 0; field < SwfLine::kFieldCount; ++field) {
    for (std::size_t digits = 1; digits <= 17; ++digits) {
      const std::string number = std::string("90817263544536271").substr(0, digits);
      for (const std::string& text : {number, "-" + number, "0" + number}) {
        EXPECT_EQ(SwfLine(with(field, text)).number(static_cast<SwfLine::Field>(field)), std::stod(text)) << text;
      }
      // The neighbours of the digits in ASCII, and a digit with its top bit set.
      for (const char stray : {'/', ':', '\xb5'}) EXPECT_THROW(SwfLine(with(field, number + stray)), BadLine);
    }
  }
  EXPECT_EQ(SwfLine(std::string(1000, ' ') + with(SwfLine::kUser, "7")).number(SwfLine::kUser), 7);
  EXPECT_THROW(SwfLine(with(SwfLine::kThinkTime, "")), BadLine);
  EXPECT_THROW(SwfLine(with(SwfLine::kThinkTime, "-")), BadLine);
}

TEST(Swf, WholeNumbersWithDecimalsNameTheSameJob) {
  const Workload workload = read_log_text(swf_record(10, 0, 1) + "20.0 0 -1 1 2 -1 -1 4.0 100 -1 1 1.00 1 1 1 1 10.0 5",
                                          {"workload.dependencies=true"});
  EXPECT_EQ(job_lines(workload), "10 0 1 4 100, 20 0 1 4 100");
  EXPECT_EQ(workload.users.size(), 1U);
  EXPECT_EQ(workload.dependencies.size(), 1U);
}

TEST(Swf, SortsByTimeThenFileOrderAndRenamesRepeatedIds) {
  const Workload workload =
      read_log_text(swf_record(7, 1700000050, 1) + swf_record(9, 1700000000, 2) + swf_record(7, 1700000000, 3));
  EXPECT_EQ(job_lines(workload), "9 1700000000 2 4 100, 7#2 1700000000 3 4 100, 7 1700000050 1 4 100");
}

TEST(Swf, PreemptedJobRunsOnceForItsWholeTime) {
  const std::string parts = swf_record(1, 0, 10, 2) + swf_record(2, 5, 7) + swf_record(1, -1, 20, 2);
  const Workload only_parts = read_log_text("; Preemption: Yes\n" + parts + swf_record(1, -1, 30, 3));
  EXPECT_EQ(job_lines(only_parts), "1 0 60 4 100, 2 5 7 4 100");
  EXPECT_EQ(only_parts.skipped.size(), 2U);

  const Workload both =
      read_log_text("; Preemption: Double\n" + swf_record(1, 0, 61, 0) + parts + swf_record(1, -1, 30, 4));
  EXPECT_EQ(job_lines(both), "1 0 61 4 100, 2 5 7 4 100");
  EXPECT_EQ(both.skipped.size(), 3U);
}

TEST(Swf, OptionsChooseProcessorsOverrunsMemoryAndQueues) {
  EXPECT_EQ(job_lines(read_log_text(swf_record(1, 0, 150),
                                    {"workload.processors=allocated", "workload.kill_overruns=false"})),
            "1 0 150 2 150");
  const std::string sample = sample_text("sample.swf");
  EXPECT_EQ(read_log_text(sample, {"workload.memory=bytes-per-job"}).jobs[0].request.memory_per_core, 256);
  EXPECT_EQ(read_log_text(sample, {"workload.memory=ignore"}).jobs[0].request.memory_per_core, 0);
  EXPECT_EQ(job_lines(read_log_text(sample, {"workload.queues=2, 9"})), "2 10 2500 8 3600, 5 40 700 16 600");
  EXPECT_EQ(read_log_text(sample, {"workload.partitions=2"}).skipped.size(), 5U);
}

TEST(Swf, DependenciesLoseCyclesAndAbsentJobs) {
  const Workload workload = read_log_text(
      swf_record(1, 9, 1, 1, 2) + swf_record(2, 0, 1, 1, 1) + swf_record(3, 10, 1, 1, 3) + swf_record(4, 11, 1, 1, 99),
      {"workload.dependencies=true"});
  ASSERT_EQ(workload.dependencies.size(), 1U);
  EXPECT_EQ(workload.job_names[workload.dependencies[0].job], "2");
  EXPECT_EQ(workload.job_names[workload.dependencies[0].predecessor], "1");
  EXPECT_EQ(workload.dependencies[0].delay, 5);
  EXPECT_EQ(workload.repairs.at("preceding job closes a cycle, ignored"), 2);
  EXPECT_EQ(workload.repairs.at("preceding job skipped or not in the log, ignored"), 1);
}

TEST(Swf, RefusesABadLineByNumberOrSkipsItOnRequest) {
  for (const auto& [line, cause] :
       {std::pair{"2 nan -1 1 2 -1 -1 4 100 -1 1 1 1 1 1 1 -1 -1", "field 2"},
        {"2 0 -1 1 2 1e999 -1 4 100 -1 1 1 1 1 1 1 -1 -1", "field 6"},
        {"2 0 -1 1,5 2 -1 -1 4 100 -1 1 1 1 1 1 1 -1 -1", "field 4 (run time): '1,5' has a comma"},
        {"2 0 -1 1 2 -1 -1 4.5 100 -1 1 1 1 1 1 1 -1 -1", "field 8"},
        {"2 1e13 -1 1 2 -1 -1 4 100 -1 1 1 1 1 1 1 -1 -1", "field 2"},
        {"2 0 -1 1 2 -1 -1 4 10", "an SWF record has 18 fields"}}) {
    EXPECT_TRUE(log_is_refused(swf_record(1, 0, 1) + line, std::string("log:2: ") + cause));
    const Workload workload = read_log_text(swf_record(1, 0, 1) + line, {"workload.skip_bad_lines=true"});
    EXPECT_EQ(workload.jobs.size(), 1U);
    EXPECT_EQ(workload.skipped.at(0).reason, "bad line");
  }
  EXPECT_TRUE(log_is_refused("nan 0 -1 1 2 -1 -1 4 100 -1 1 1 1 1 1 1 -1 -1", "log:1: field 1"));
  EXPECT_TRUE(log_is_refused("; a comment\n", "no job"));
  EXPECT_TRUE(log_is_refused(std::string(2 << 20, '1'), "log:1: the line is longer"));
}

TEST(Swf, RefusesTablesWhoseColumnsWouldShift) {
  const std::string row =
      boost::replace_all_copy(std::string("1 0 -1 50 2 -1 -1 4 100 -1 1 1 1 1 1 1 -1 -1 7 7\n"), " ", "\t");
  EXPECT_TRUE(log_is_refused(row + boost::replace_first_copy(row, "50", ""), "log:2: field 4"));
  EXPECT_TRUE(log_is_refused(row + boost::replace_first_copy(row, "50", "1 500"), "log:2: field 4"));
  EXPECT_TRUE(log_is_refused("submit,id,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r\n" + row, "not the second column"));
}

TEST(Logs, DamagedAtRandomAreSoundOrRefused) {
  constexpr std::string_view kLetters = "0123456789-.e \t\n;,|:\"x";
  Random random = make_random(1, "damage");
  const auto below = [&](std::size_t end) {
    return boost::random::uniform_int_distribution<std::size_t>(0, end - 1)(random);
  };
  int accepted = 0;
  for (const char* sample : {"sample.swf", "sample.sacct", "batsim_workload.json"}) {
    for (int round = 0; round < 100; ++round) {
      std::string text = sample_text(sample);
      text.replace(below(text.size()), below(3), below(3), kLetters[below(kLetters.size())]);
      require_clean_end([&] {
        require_sound(read_log_text(text));
        ++accepted;
      });
    }
  }
  EXPECT_GT(accepted, 50);
  EXPECT_LT(accepted, 250);
}

}  // namespace
}  // namespace egret
