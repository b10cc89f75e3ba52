#include <gtest/gtest.h>

#include "models/core/error.hpp"
#include "sim/slurm/configuration.hpp"
#include "sim/slurm/field.hpp"

namespace egret::slurm {
namespace {

using Names = std::vector<std::string>;
using Mode = SchedulerConfig::PreemptMode;

TEST(Hostlist, ExpandsEveryBracketAndKeepsZeros) {
  EXPECT_EQ(expand_hostlist("n[08-10,3],g1"), (Names{"n08", "n09", "n10", "n3", "g1"}));
  EXPECT_EQ(expand_hostlist("r[1-2]-n[1-2]x"), (Names{"r1-n1x", "r1-n2x", "r2-n1x", "r2-n2x"}));
  for (const char* bad : {"n[3-1]", "n[1-", "n[]", "n[a-b]", "n1]", "n[1-1000][1-1001]"})
    EXPECT_THROW(expand_hostlist(bad), InputError) << bad;
}

TEST(Configuration, DefaultLinesAddUpAndPartitionsSplitKinds) {
  const Configuration read = read_configuration(R"(
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=1000
nodename=DEFAULT ThreadsPerCore=2 \
  Weight=7  # continued
NodeName=n[1-4]
NodeName=g1 CPUs=8 Gres=gpu:a100:2,nic:1 Features=b,a MemSpecLimit=100 CoreSpecCount=1
NodeName=later State=FUTURE
NodeSet=accelerated Feature=a
PartitionName=DEFAULT MaxTime=1-12
PartitionName=few Nodes=n[1-2],accelerated MaxTime=30 Priority=5
PartitionName=all Nodes=ALL Default=YES)",
                                                "slurm.conf");
  ASSERT_EQ(read.classes.size(), 3U);
  EXPECT_EQ(read.classes[1].node_names, (Names{"n3", "n4"}));
  EXPECT_EQ(std::tuple(read.classes[0].cores, read.classes[0].weight), std::tuple(16, 7));
  const NodeClass& gpu = read.classes[2];
  EXPECT_EQ(std::tuple(gpu.cores, *gpu.memory >> 20, gpu.accelerators, gpu.accelerator_type, gpu.features),
            std::tuple(7, 900, 2, "a100", Names{"a", "b"}));
  const QueueRule& few = read.site.queues[0];
  EXPECT_EQ(std::tuple(few.limits.classes, *few.limits.max_time, few.priority_tier), std::tuple(0b101U, 1800, 5));
  EXPECT_EQ(read.site.queues[1].limits.max_time, 36 * 3600);
  EXPECT_EQ(read.notices.size(), 1U);  // The future node.
  EXPECT_EQ(gpu.resources, (std::vector<NodeResource>{{"gres/nic", 1}}));
}

TEST(Configuration, SocketsAreCountedAsSlurmDoes) {
  const auto cores = [](const std::string& keys) {
    return read_configuration("NodeName=n " + keys, "slurm.conf").classes[0].cores;
  };
  EXPECT_EQ(cores("Boards=2 SocketsPerBoard=2 CoresPerSocket=8"), 32);
  EXPECT_EQ(cores("Boards=2 Sockets=2 CoresPerSocket=8"), 16);
  EXPECT_EQ(cores("CPUs=32 CoresPerSocket=8 ThreadsPerCore=2 CoreSpecCount=1"), 30);
  // These CPUs fill no whole sockets, so there is one.
  EXPECT_EQ(cores("CPUs=24 CoresPerSocket=8 ThreadsPerCore=2"), 16);
  EXPECT_EQ(cores("CPUs=8 CoresPerSocket=8 ThreadsPerCore=2 CoreSpecCount=1"), 7);
}

TEST(Configuration, OfRivalKeysTheOneThatSlurmPrefersCounts) {
  const Configuration read = read_configuration(R"(
NodeName=n
PartitionName=DEFAULT DefMemPerNode=100 Priority=5
PartitionName=p Nodes=n DefMemPerCPU=10 PriorityTier=9)",
                                                "slurm.conf");
  const QueueRule& queue = read.site.queues[0];
  EXPECT_EQ(queue.node_use.default_memory_per_core, std::nullopt);
  EXPECT_EQ(queue.node_use.default_memory_per_node, Bytes{100} << 20);
  EXPECT_EQ(queue.priority_tier, 5);
}

SchedulerConfig configured(const std::string& lines, const Names& assignments = {}, Names* notices = nullptr) {
  Site site = read_configuration("NodeName=n RealMemory=9\n" + lines, "slurm.conf").site;
  Settings settings;
  for (const std::string& assignment : assignments) settings.assign(assignment);
  Names unheard;
  configure_scheduler(site, settings, notices != nullptr ? *notices : unheard);
  return site.scheduler;
}

TEST(SchedulerSettings, AParameterOverridesOneOptionOrTheWholeList) {
  const std::string lines = "SchedulerParameters==bf_window=60,max_job_bf=9,defer,bf_continue\nPriorityMaxAge=0-5";
  const SchedulerConfig own = configured(lines);
  EXPECT_EQ(std::tuple(own.backfill.window, own.backfill.most_tested, own.main.defers, own.priority.max_age),
            std::tuple(3600, 9, true, 5 * 3600));
  const SchedulerConfig changed = configured(lines, {"slurm.bf_window=2", "slurm.defer=false"});
  EXPECT_EQ(std::tuple(changed.backfill.window, changed.backfill.most_tested, changed.main.defers),
            std::tuple(120, 9, false));
  EXPECT_EQ(configured(lines, {"slurm.SchedulerParameters=bf_interval=5"}).backfill.most_tested, 500);
  EXPECT_FALSE(configured(lines, {"slurm.bf_interval=-1"}).backfill.is_on);
  EXPECT_THROW(configured("SchedulerParameters=bf_window=1.5"), InputError);
}

TEST(SchedulerSettings, WeightsHaveUnitsAndPartitionsHaveModes) {
  const SchedulerConfig config = configured(
      "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\nPreemptParameters=youngest_first\n"
      "PartitionName=p Nodes=n PreemptMode=requeue TRESBillingWeights=\"CPU=2,Mem=0.25G,GRES/gpu:a100=8\"");
  const TresWeights& billing = config.priority.billing.at("p");
  EXPECT_EQ(std::tuple(billing.core, billing.megabyte, billing.typed_gpu.at("a100")), std::tuple(2, 0.25 / 1024, 8));
  EXPECT_EQ(std::tuple(config.preemption.mode, config.preemption.modes.at("p"), config.preemption.youngest_first),
            std::tuple(Mode::kCancel, Mode::kRequeue, true));
}

TEST(SchedulerSettings, WhatIsNotModelledIsNamed) {
  Names notices;
  configured(
      "PriorityType=priority/multifactor\nPriorityFlags=DEPTH_OBLIVIOUS\nPriorityUsageResetPeriod=NONE\n"
      "PreemptMode=SUSPEND,GANG,WITHIN\nSchedulerParameters=bf_busy_nodes,max_rpc_cnt=9",
      {}, &notices);
  EXPECT_EQ(notices, Names{"Slurm's settings: these would affect scheduling, and are not modelled: "
                           "PriorityFlags=DEPTH_OBLIVIOUS, PreemptMode=WITHIN, bf_busy_nodes"});
}

}  // namespace
}  // namespace egret::slurm
