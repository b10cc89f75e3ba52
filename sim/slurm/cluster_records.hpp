#pragma once

#include "models/site/site.hpp"
#include "sim/slurm/field.hpp"
#include "sim/slurm/syntax.hpp"

/// The keys of slurm.conf, of Slurm 14 to 25, and of what scontrol prints.
namespace egret::slurm {

/// These go into Site::scheduler_keys.
inline constexpr std::string_view kSchedulerKeys =
    "SchedulerType SchedulerParameters SchedulerTimeSlice PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall "
    "PriorityFlags PriorityMaxAge PriorityParameters PrioritySiteFactorParameters PrioritySiteFactorPlugin "
    "PriorityType PriorityUsageResetPeriod PriorityWeightAge PriorityWeightAssoc PriorityWeightFairshare "
    "PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS PriorityWeightTRES PreemptExemptTime PreemptMode "
    "PreemptParameters PreemptType FairShareDampeningFactor SelectType SelectTypeParameters JobRequeue "
    "AccountingStorageEnforce";

inline constexpr KeyTable kClusterKeys{
    .settled =
        "AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost AccountingStorageLoc "
        "AccountingStorageParameters AccountingStoragePass AccountingStoragePort AccountingStorageTRES "
        "AccountingStorageType AccountingStorageUser AccountingStore* AcctGather* Auth* BackupAddr BackupController "
        "BatchStartTimeout Bcast* CacheGroups Cert* CheckpointType ChosLoc CliFilter* ClusterName "
        "CommunicationParameters ControlAddr ControlMachine CoreSpecPlugin CpuFreq* CredType CryptoType "
        "DataParserParameters DebugFlags DefMemPerCPU DefMemPerNode DefaultStorage* DependencyParameters "
        "DisableRootJobs EioTimeout EnforcePartLimits Epilog* ExtSensors* FastSchedule FirstJobId FrontendName "
        "GetEnvTimeout GpuFreqDef GresTypes GroupUpdate* HashPlugin HealthCheck* InactiveLimit InteractiveStepOptions "
        "JobAcctGather* JobCheckpointDir JobComp* JobContainerType JobCredential* JobFileAppend JobSubmitPlugins "
        "KeepAliveTime KillOnBadExit KillWait Launch* LogTimeFormat MailDomain MailProg MaxArraySize MaxBatchRequeue "
        "MaxDBDMsgs MaxJobCount MaxJobId MaxNodeCount MaxStepCount MaxTasksPerNode MemLimitEnforce MessageTimeout "
        "MinJobAge Mpi* MsgAggregationParams PlugStackConfig PluginDir PrEp* PrivateData ProctrackType Prolog* "
        "Propagate* RebootProgram ReconfigFlags RequeueExit* Resume* ResvEpilog ResvProlog ReturnToService "
        "RoutePlugin SallocDefaultCommand SbcastParameters SchedulerPort SchedulerRootFilter ScronParameters "
        "SlurmSchedLog* SlurmUser Slurmctld* Slurmd* Srun* StateSaveLocation SuspendExc* SuspendProgram SuspendRate "
        "SuspendTime* Switch* Task* TCPTimeout TLS* TmpFS TopologyParam TrackWCKey TreeWidth UnkillableStep* UsePAM "
        "VSizeFactor WaitTime X11Parameters AllowSpecResourcesUsage CompleteWait DefCpuPerGPU DefMemPerGPU Licenses "
        "MaxMemPerCPU MaxMemPerNode NodeFeaturesPlugins OverTimeLimit ResvOverRun TopologyPlugin",
    .unmodelled = "BurstBufferType FederationParameters MCS* PowerParameters PowerPlugin"};

/// The records of a slurm.conf or of scontrol's output, brought to one form: DEFAULT lines are applied, and a key with
/// several names is found under one.
struct ClusterRecords {
  bool is_slurm_conf = false;
  Record settings{};  ///< Those of the whole cluster.
  std::vector<Record> nodes{};
  std::vector<Record> node_sets{};
  std::vector<Record> partitions{};
  std::vector<Field> unusable_nodes{};  ///< Lists of them.
};

/// Whether scontrol printed these nodes.
bool is_node_listing(const std::vector<Line>& lines);

ClusterRecords read_conf_records(const std::vector<Line>& lines, const std::filesystem::path& folder, Remarks& remarks);
ClusterRecords read_listed_records(const std::vector<Line>& lines, Remarks& remarks);
/// For a listing of nodes alone: the partitions that they say they are in.
std::vector<Record> partitions_of_nodes(const std::vector<Record>& nodes);

/// What SelectType, its parameters, the keys on memory and OverTimeLimit say, of a partition or of the cluster.
NodeUse read_node_use(const Record& record, Remarks& remarks);

}  // namespace egret::slurm
