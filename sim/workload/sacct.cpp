#include "sim/workload/sacct.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "sim/workload/builder.hpp"
#include "sim/workload/cells.hpp"
#include "sim/workload/sacct_shape.hpp"
#include "sim/workload/sacct_table.hpp"
#include "sim/workload/sacct_values.hpp"

namespace egret {
namespace sacct {
namespace {

constexpr int kMostLinesAboveHeader = 20;

class Reader {
 public:
  Reader(TextInput& input, const Settings& settings) : input_(input), builder_(input.name(), "sacct", settings) {}

  Workload read() {
    find_header();
    require({kJobId, kJobIdRaw});
    require({kSubmit});
    if (!table_.has(kStart) || !table_.has(kEnd)) require({kElapsedRaw, kElapsed});
    require({kAllocCpus, kNCpus, kReqCpus, kAllocTres, kReqTres});
    builder_.read_lines(input_, [this](std::string_view line) { read_line(line); });
    if (steps_ > 0 && builder_.so_far().jobs.empty() && builder_.so_far().skipped.empty()) {
      throw InputError("{}: every id has a dot, which marks a job step; write jobs' ids as 7, not 7.0", input_.name());
    }
    if (steps_ > 0) builder_.add_notice(fmt::format("rows left out because they are job steps, not jobs: {}", steps_));
    return builder_.finish(std::nullopt);
  }

 private:
  void find_header() {
    for (int i = 0; i < kMostLinesAboveHeader; ++i) {
      const auto line = input_.next_line();
      const auto table = line ? Table::from_header(*line) : std::nullopt;
      if (!table) continue;
      table_ = *table;
      header_ = *line;
      if (!table_.repeated_column()) return;
      throw InputError("{}:{}: the column {} stands twice; keep one", input_.name(), input_.line_number(),
                       column_name(*table_.repeated_column()));
    }
    throw InputError(
        "{}:1: there is no header such as JobID|Submit|...; run sacct with --parsable2 and without --noheader",
        input_.name());
  }

  void require(std::initializer_list<Column> one_of) const {
    if (std::ranges::any_of(one_of, [&](Column column) { return table_.has(column); })) return;
    throw InputError("{}:{}: the column {} is missing; add it to sacct's --format", input_.name(), input_.line_number(),
                     column_name(*one_of.begin()));
  }

  void read_line(std::string_view line) {
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    if (is_empty_row(line) || line == header_) return;  // Exports that were joined repeat the header.
    if (line.starts_with('#') && line.find('|') == std::string_view::npos) return;
    table_.read_row(line);
    const std::string_view name = table_[table_.has(kJobId) ? kJobId : kJobIdRaw];
    if (name.empty() || name.front() < '0' || name.front() > '9') {
      throw BadLine("{} is not a job id; correct it or delete the row", quote(name));
    }
    if (name.find('.') != std::string_view::npos) {
      ++steps_;
    } else if (const LogRecord record = to_record(name); const auto reason = reason_not_run(record)) {
      builder_.skip(name, record.line, *reason);
    } else {
      builder_.add(with_shape(with_memory(record)));
    }
  }

  /// Nothing for a cell that is absent or unset.
  template <class Parser>
  auto value(Column column, std::string_view text, Parser parse, std::string_view spelling) const {
    if (is_unset(text)) return decltype(parse(text))();
    if (const auto parsed = parse(text)) return parsed;
    throw BadLine("{}: cannot read {}; write it as {}", column_name(column), quote(text), spelling);
  }

  std::optional<Seconds> time(Column column) const {
    return value(column, table_[column], parse_time, "2024-03-01T08:30:00 or in seconds since 1970");
  }

  /// From the column of plain numbers if it is there, else from the spelled one.
  std::optional<Seconds> duration(Column raw, Seconds raw_unit, Column spelled) const {
    const auto parse_raw = [&](std::string_view text) -> std::optional<Seconds> {
      const bool may_be_thousands = text.size() > 4 && text.size() < 8 && text[text.size() - 4] == '.';
      if (may_be_thousands) return std::nullopt;
      const Seconds seconds = parse_number(text).value_or(-1) * raw_unit;
      return seconds >= 0 && seconds <= kMaxLogSeconds ? std::optional(seconds) : std::nullopt;
    };
    const auto plain = value(raw, table_[raw], parse_raw, "a number, at least 0, with no thousands separator");
    const auto long_form = value(spelled, table_[spelled], parse_duration, "[DAYS-]HH:MM:SS");
    return plain ? plain : long_form;
  }

  std::optional<int> count(std::initializer_list<Column> columns, std::string_view resource_key) const {
    const auto parse = [](std::string_view text) {
      const auto number = parse_count(text);
      return number && *number <= kMaxJobCores ? std::optional(static_cast<int>(*number)) : std::nullopt;
    };
    for (const Column column : columns) {
      const bool is_list = column == kReqTres || column == kAllocTres;
      const std::string_view text = is_list ? resource(table_[column], resource_key) : table_[column];
      if (const auto number = value(column, text, parse, "a whole number up to 1e8"); number > 0) return number;
    }
    return std::nullopt;
  }

  LogRecord to_record(std::string_view name) const {
    LogRecord record{.name = name,
                     .line = input_.line_number(),
                     .submit = time(kSubmit),
                     .run_time = duration(kElapsedRaw, 1, kElapsed),
                     .limit = duration(kTimelimitRaw, 60, kTimelimit),
                     .requested_cores = count({kReqCpus, kReqTres}, "cpu"),
                     .allocated_cores = count({kAllocCpus, kNCpus, kAllocTres}, "cpu"),
                     .user = table_[table_.has(kUser) ? kUser : kUid],
                     .executable = table_[kJobName],
                     .queue = table_[table_.has(kPartition) ? kPartition : kQos],
                     .partition = table_[kPartition]};
    if (const auto eligible = time(kEligible); record.submit && eligible > record.submit) record.submit = eligible;
    if (record.limit == 0) record.limit.reset();
    const auto start = time(kStart);
    const auto end = time(kEnd);
    if (!record.run_time && start && end) {
      if (*end < *start)
        throw BadLine("the job ends before it starts, as when clocks go back; add ElapsedRaw to sacct's --format");
      record.run_time = *end - *start;
    }
    return record;
  }

  std::optional<std::string_view> reason_not_run(const LogRecord& record) const {
    const auto is_blank_time = [&](Column column) { return table_.has(column) && is_unset(table_[column]); };
    const auto state_is = [&](std::string_view state) { return boost::istarts_with(table_[kState], state); };
    const bool withdrawn = record.run_time.value_or(0) == 0 && (state_is("CANCELLED") || state_is("DEADLINE"));
    if (is_blank_time(kStart) || state_is("PENDING") || withdrawn) return "never started";
    if (is_blank_time(kEnd) || state_is("RUNNING") || state_is("SUSPENDED")) return "still running";
    return std::nullopt;
  }

  std::optional<int> node_count() const {
    return count({kNNodes, kAllocNodes, kAllocTres, kReqNodes, kReqTres}, "node");
  }

  LogRecord with_shape(LogRecord record) {
    const Column resources = is_unset(table_[kAllocTres]) ? kReqTres : kAllocTres;
    const Gpus gpus =
        value(resources, table_[resources], parse_gpus, "cpu=4,gres/gpu=2 or gres/gpu:TYPE=2").value_or(Gpus{});
    if (gpus.has_several_types) builder_.count_repair("GPUs of several types, any type used");
    auto features = parse_constraints(table_[kConstraints]);
    if (!features) builder_.count_repair("constraint with brackets, counts or both & and |, left out");
    JobShape shape{.nodes = node_count().value_or(0),
                   .gpus = gpus.count,
                   .gpu_type = std::string(gpus.type),
                   .exclusive = asks_for_exclusive_use(table_[kSubmitLine]),
                   .features = std::move(features).value_or(std::vector<std::string>()),
                   .partition = std::string(table_[kPartition]),
                   .account = std::string(table_[kAccount]),
                   .qos = std::string(table_[kQos])};
    if (const auto cores = builder_.cores_of(record); cores && shape.nodes > *cores) {
      builder_.count_repair("fewer processors than nodes, one for each node used");
      record.memory_per_core *= static_cast<double>(*cores) / shape.nodes;
      record.requested_cores = record.allocated_cores = shape.nodes;
    }
    record.shape = builder_.shapes().add(shape);
    return record;
  }

  LogRecord with_memory(LogRecord record) {
    const Column column = table_.has(kReqMem) ? kReqMem : table_.has(kReqTres) ? kReqTres : kAllocTres;
    const std::string_view text = column == kReqMem ? table_[column] : resource(table_[column], "mem");
    const auto memory = value(column, text, parse_memory, "4000M, 4Gn or 500Mc");
    if (!memory || builder_.memory_unit() == "ignore") return record;
    const int cores = builder_.cores_of(record).value_or(1);
    record.memory_per_core = memory->per == Memory::Per::kCore ? memory->bytes : memory->bytes / cores;
    if (memory->per == Memory::Per::kNode && memory->bytes > 0) {
      const auto nodes = node_count();
      if (!nodes && cores > 1) builder_.count_repair("memory per node but no NNodes column, one node assumed");
      record.memory_per_core *= nodes.value_or(1);
    }
    return record;
  }

  TextInput& input_;
  WorkloadBuilder builder_;
  Table table_;
  std::string header_;
  std::int64_t steps_ = 0;
};

}  // namespace
}  // namespace sacct

bool looks_like_sacct(std::string_view start) {
  constexpr int kFewestBarsInRow = 3;
  std::size_t begin = start.find_first_not_of("\r\n");
  for (int i = 0; i < sacct::kMostLinesAboveHeader && begin != std::string_view::npos; ++i) {
    const std::size_t end = start.find_first_of("\r\n", begin);
    const std::string_view line = trimmed(start.substr(begin, end - begin));
    begin = start.find_first_not_of("\r\n", end);
    if (line.starts_with(';') || line.starts_with("\";")) return false;
    const bool is_row = std::ranges::count(line, '|') >= kFewestBarsInRow && line.find('|') < line.find_first_of(" \t");
    const bool is_aligned =
        line.starts_with("JobID") && begin != std::string_view::npos && start.substr(begin).starts_with("-----");
    if (is_row || is_aligned || sacct::Table::from_header(line)) return true;
  }
  return false;
}

Workload read_sacct(TextInput& input, const Settings& settings) { return sacct::Reader(input, settings).read(); }

}  // namespace egret
