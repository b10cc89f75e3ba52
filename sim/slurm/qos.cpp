#include <algorithm>

#include "models/core/error.hpp"
#include "sim/slurm/accounting.hpp"
#include "sim/slurm/limit_fields.hpp"
#include "sim/slurm/lines.hpp"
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

/// Replaces `columns` by the header's, and returns its separator.
char read_qos_header(const Line& header, std::vector<std::string_view>& columns) {
  for (const char separator : {'|', ';', '\t', ','}) {
    split_cells(header.text, separator, columns);
    if (std::ranges::any_of(columns, [](std::string_view name) { return is_among(name, "Name"); }) &&
        (columns.size() > 1 || separator == ',')) {
      return separator;
    }
  }
  throw InputError("{}: expected a header such as Name|Priority|MaxWall; export it with 'sacctmgr -P show qos'",
                   header.where);
}

}  // namespace

void read_qos(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices) {
  const std::vector<Line> lines = read_lines(file);
  if (lines.size() < 2)
    throw InputError("{}: there is no QOS here; export them with 'sacctmgr -P show qos'", file.string());
  std::vector<std::string_view> columns;
  const char separator = read_qos_header(lines.front(), columns);
  Remarks remarks(file.filename().string());
  site.qos.clear();
  std::vector<std::string_view> cells;
  for (const Line& line : std::span(lines).subspan(1)) {
    split_cells(line.text, separator, cells);
    if (cells == columns) continue;
    // Trimming a line takes its empty last cells, if tabs part them.
    if (separator == '\t' && cells.size() < columns.size()) cells.resize(columns.size());
    if (cells.size() != columns.size()) {
      throw InputError("{}: {} cells under a header of {}; export it again with 'sacctmgr -P show qos'", line.where,
                       cells.size(), columns.size());
    }
    Record row;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const Field field{std::string(columns[column]), std::string(cells[column]), line.where};
      if (field.name.empty() && field.value.empty()) continue;
      if (!row.fields.emplace(field.key(), field).second) field.fail("the header has this column twice; remove one");
    }
    const Field& name = row.at("Name");
    if (name.value.empty()) name.fail("give the QOS a name");
    if (!site.qos.emplace(name.value, read_qos_row(row, remarks)).second)
      name.fail("this QOS is listed twice; remove one");
  }
  site.first_limit_counts = true;
  remarks.append_to(notices);
}

}  // namespace egret::slurm
