#include <algorithm>

#include "sim/workload/sacct/table.hpp"

namespace egret::sacct {
namespace {

using Gpus = AccountingRecord::Gpus;
using Resources = AccountingRecord::Resources;

constexpr double kMostGpus = 1e8;

/// From trackable resources such as "cpu=8,gres/gpu=2,gres/gpu:a100=2". Nothing if a count cannot be read.
std::optional<Gpus> parse_gpus(std::string_view resources) {
  constexpr std::string_view kKey = "gres/gpu";
  if (resources.find('=') == std::string_view::npos) return std::nullopt;
  if (resources.find(kKey) == std::string_view::npos) return Gpus{};
  thread_local std::vector<std::string_view> entries;  // Kept, since a log has millions of rows.
  split_cells(resources, ',', entries);
  Gpus gpus;
  double typed = 0;
  for (const std::string_view entry : entries) {
    const std::string_view key = entry.substr(0, entry.find('='));
    if (key != kKey && !key.starts_with("gres/gpu:")) continue;  // Such as gres/gpumem.
    const auto count = parse_count(entry.substr(std::min(key.size() + 1, entry.size())));
    if (!count || typed + *count > kMostGpus) return std::nullopt;
    if (key == kKey) {
      gpus.count = static_cast<int>(*count);
    } else if (*count > 0) {
      gpus.has_several_types = typed > 0;
      gpus.type = key.substr(kKey.size() + 1);
      typed += *count;
    }
  }
  gpus.has_several_types = gpus.has_several_types || (typed > 0 && typed < gpus.count);
  gpus.count = std::max(gpus.count, static_cast<int>(typed));
  if (gpus.has_several_types) gpus.type = {};
  return gpus;
}

/// From generic resources as Slurm before 20.11 lists them: "gpu", "gpu:2" or "gpu:a100:2,mic:1".
std::optional<Gpus> parse_generic_gpus(std::string_view resources) {
  std::vector<std::string_view> words;
  Gpus gpus;
  for (std::string_view entry : split_cells(resources, ',')) {
    if (entry.starts_with("gres:") || entry.starts_with("gres/")) entry.remove_prefix(5);
    split_cells(entry.substr(0, entry.find('(')), ':', words);
    if (words.empty() || words.front() != "gpu") continue;
    const auto count = words.size() > 1 ? parse_number(words.back()) : std::nullopt;
    const std::size_t names = words.size() - (count ? 1 : 0);
    if (names > 2 || (count && (!parse_count(words.back()) || gpus.count + *count > kMostGpus))) return std::nullopt;
    gpus.has_several_types = gpus.count > 0;
    gpus.type = names == 2 && gpus.count == 0 ? words[1] : std::string_view();
    gpus.count += static_cast<int>(count.value_or(1));
  }
  return gpus;
}

/// The generic resources and licences among trackable resources. GPUs are left out unless they have several types.
std::vector<Counted> others_in(std::string_view column, std::string_view resources, bool has_several_gpu_types) {
  std::vector<Counted> others;
  if (resources.find('/') == std::string_view::npos) return others;
  for (const std::string_view entry : split_cells(resources, ',')) {
    const std::string_view key = entry.substr(0, entry.find('='));
    // The last two are what it used, and no request.
    if (key == "gres/gpu" || key == "gres/gpumem" || key == "gres/gpuutil" ||
        (key.starts_with("gres/gpu:") && !has_several_gpu_types))
      continue;
    if (!key.starts_with("gres/") && !key.starts_with("license/")) continue;
    const auto count =
        field_value(column, entry.substr(std::min(key.size() + 1, entry.size())), parse_count, "license/solver=2");
    if (count > 0) others.push_back({resource_name(key), static_cast<std::int64_t>(std::min(*count, 1e15))});
  }
  return others;
}

std::optional<Memory> memory_in(std::string_view column, std::string_view text) {
  const auto memory = field_value(column, text, parse_memory, "4000M, 4Gn or 500Mc");
  return memory && memory->bytes > 0 ? memory : std::nullopt;
}

std::optional<Seconds> time_in(const Table& row, Column column) {
  return field_value(column_name(column), row[column], parse_time, "2024-03-01T08:30:00 or in seconds since 1970");
}

std::optional<Seconds> spelled_duration(const Table& row, Column column) {
  return field_value(column_name(column), row[column], parse_duration, "[DAYS-]HH:MM:SS");
}

/// From the column of plain numbers if it is there, else from the spelled one.
std::optional<Seconds> duration_in(const Table& row, Column raw, Seconds raw_unit, Column spelled) {
  const auto parse_raw = [&](std::string_view text) -> std::optional<Seconds> {
    const Seconds seconds = parse_number(text).value_or(-1) * raw_unit;
    return seconds >= 0 && seconds <= kMaxLogSeconds && !may_be_thousands(text) ? std::optional(seconds) : std::nullopt;
  };
  const auto plain =
      field_value(column_name(raw), row[raw], parse_raw, "a number, at least 0, with no thousands separator");
  const auto long_form = spelled_duration(row, spelled);
  return plain ? plain : long_form;
}

void take_counts(const Table& row, std::initializer_list<Column> columns, std::optional<int>& count) {
  for (const Column column : columns) {
    if (const int own = row.has(column) ? count_or_zero(column_name(column), row[column]) : 0; own > 0) count = own;
  }
}

/// The trackable resources, completed by the columns that came before Slurm had those.
Resources resources_in(const Table& row, Column trackable, std::initializer_list<Column> cores,
                       std::initializer_list<Column> nodes, Column generic) {
  Resources resources = read_resources(column_name(trackable), row[trackable]);
  take_counts(row, cores, resources.cores);
  take_counts(row, nodes, resources.nodes);
  if (resources.gpus.value_or(Gpus{}).count == 0 && row.has(generic)) {
    resources.gpus = field_value(column_name(generic), row[generic], parse_generic_gpus, "gpu:2 or gpu:TYPE:2");
    resources.gpus_are_per_node = generic == kReqGres;
  }
  for (Counted& own : row.has(generic) && resources.others.empty() && !is_unset(row[generic])
                          ? counted_in(row[generic], "gres/")
                          : std::vector<Counted>()) {
    if (own.name.starts_with("gres/gpu") || is_digit(own.name[5]) || own.name.starts_with("gres/per_")) continue;
    own.count =
        std::min<std::int64_t>(own.count, 1'000'000'000) *
        (generic == kReqGres ? std::max(resources.nodes.value_or(1), count_or_zero(column_name(kNNodes), row[kNNodes]))
                             : 1);
    resources.others.push_back(std::move(own));
  }
  return resources;
}

Fate fate_in(const Table& row) {
  const auto is_blank_time = [&](Column column) { return row.has(column) && is_unset(row[column]); };
  const Fate fate = fate_of(row[kState]);
  if (is_blank_time(kStart) || row[kNodeList].starts_with("None assigned")) return Fate::kNeverStarted;
  return is_blank_time(kEnd) && fate != Fate::kNeverStarted ? Fate::kStillRunning : fate;
}

}  // namespace

Resources read_resources(std::string_view column, std::string_view text) {
  Resources resources{.memory = memory_in(column, resource(text, "mem")),
                      .gpus = field_value(column, text, parse_gpus, "cpu=4,gres/gpu=2 or gres/gpu:TYPE=2")};
  resources.others = others_in(column, text, resources.gpus && resources.gpus->has_several_types);
  if (const int cores = count_or_zero(column, resource(text, "cpu")); cores > 0) resources.cores = cores;
  if (const int nodes = count_or_zero(column, resource(text, "node")); nodes > 0) resources.nodes = nodes;
  return resources;
}

AccountingRecord to_record(const Table& row, std::uint32_t line) {
  const std::optional<Seconds> submit = time_in(row, kSubmit);
  AccountingRecord record{
      .id = row[row.id_column()],
      .line = line,
      .fate = fate_in(row),
      .submit = submit,
      .eligible = row[kEligible] == row[kSubmit] ? submit : time_in(row, kEligible),
      .start = time_in(row, kStart),
      .end = time_in(row, kEnd),
      .run_time = duration_in(row, kElapsedRaw, 1, kElapsed),
      .limit = duration_in(row, kTimelimitRaw, 60, kTimelimit),
      .suspended = spelled_duration(row, kSuspended).value_or(0),
      .requested = resources_in(row, kReqTres, {kReqCpus}, {kReqNodes}, kReqGres),
      .allocated = resources_in(row, kAllocTres, {kNCpus, kAllocCpus}, {kAllocNodes, kNNodes}, kAllocGres),
      .array_throttle = throttle_in(row[row.id_column()]),
      .cluster = row[kCluster],
      .user = row[row.has(kUser) ? kUser : kUid],
      .name = row[kJobName],
      .partition = row[kPartition],
      .account = row[kAccount],
      .qos = row[kQos],
      .reservation = row[kReservation],
      .constraints = row[kConstraints],
      .node_list = row[kNodeList],
      .command = row[kSubmitLine],
      .has_local_dates = is_local_date(row[kSubmit])};
  record.is_unlimited =
      !record.limit && (is_word(row[kTimelimitRaw], "UNLIMITED") || is_word(row[kTimelimit], "UNLIMITED"));
  if (const auto memory = memory_in(column_name(kReqMem), row[kReqMem])) record.requested.memory = memory;
  return record;
}

}  // namespace egret::sacct
