#include <algorithm>

#include "models/core/error.hpp"
#include "sim/slurm/accounting.hpp"
#include "sim/slurm/limit_fields.hpp"
#include "sim/slurm/parsable.hpp"
#include "sim/workload/cells.hpp"

namespace egret::slurm {
namespace {

constexpr KeyTable kQosColumns{
    .settled =
        "Descr* Flags GraceTime GrpCPUs GrpJobs GrpMemory GrpNodes GrpTRES ID MaxCPUs MaxCPUsPerJob MaxCPUsPU "
        "MaxCPUsPerUser MaxJobs MaxJobsPA MaxJobsPerAccount MaxJobsPU MaxJobsPerUser MaxNodes MaxNodesPerJob "
        "MaxNodesPU "
        "MaxNodesPerUser MaxTRES MaxTRESPerJob MaxTRESPA MaxTRESPerAccount MaxTRESPU MaxTRESPerUser MaxWall "
        "MaxWallDurationPerJob Name Preempt PreemptMode Priority UsageFactor",
    .unmodelled = kUnmodelledLimits,
    .is_zero_neutral = false};

constexpr std::string_view kSettledQosFlags =
    "DenyOnLimit OverPartQOS PartitionMaxNodes PartitionMinNodes PartitionTimeLimit";

void read_qos_setting(const Field& field, Qos& qos, Remarks& remarks) {
  const std::string key = field.key();
  if (key == "priority") qos.priority = field.count(0, UINT32_MAX);
  if (key == "preempt") qos.preempts = field.list();
  if (key == "preemptmode" && !field.is("cluster")) qos.preempt_mode = field.value;
  if (key == "gracetime")
    qos.grace_time = field.value.find(':') == std::string::npos ? *field.limit() : *field.duration();
  if (key == "maxjobs") qos.per_user.max_active_jobs = field.limit();
  if (key == "usagefactor") {
    qos.usage_factor = parse_number(field.value).value_or(-1);
    if (qos.usage_factor < 0) field.fail("give a number such as 1.5");
  }
  if (key != "flags") return;
  qos.flags = field.list();
  for (const std::string& flag : qos.flags) {
    if (!is_among(flag, kSettledQosFlags)) remarks.add_unmodelled("Flags=" + flag);
  }
}

Qos read_qos_row(const Record& row, Remarks& remarks) {
  Qos qos;
  qos.is_exported = true;
  remarks.sort_out(row, kQosColumns);
  read_job_limits(row, qos.limits, remarks);
  read_active_limits(row, "grp", "", qos, remarks);
  for (const std::string_view after : {"pu", "peruser"}) read_active_limits(row, "max", after, qos.per_user, remarks);
  for (const std::string_view after : {"pa", "peraccount"})
    read_active_limits(row, "max", after, qos.per_account, remarks);
  for (const auto& [key, field] : row.fields) {
    if (!field.is_unset()) read_qos_setting(field, qos, remarks);
  }
  return qos;
}

}  // namespace

void read_qos(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices) {
  Remarks remarks(file.filename().string());
  site.qos.clear();
  for (const Record& row : read_parsable(file, "Name", "sacctmgr -P show qos")) {
    const Field& name = row.at("Name");
    if (name.value.empty()) name.fail("give the QOS a name");
    if (!site.qos.emplace(name.value, read_qos_row(row, remarks)).second)
      name.fail("this QOS is listed twice; remove one");
  }
  site.first_limit_counts = true;
  remarks.append_to(notices);
}

}  // namespace egret::slurm
