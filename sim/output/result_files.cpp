#include "sim/output/result_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/core/file.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/decimal.hpp"
#include "sim/output/metrics.hpp"

namespace egret {
namespace {

constexpr std::string_view kJobColumns =
    "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success,final_state,"
    "starting_time,execution_time,finish_time,waiting_time,turnaround_time,stretch,allocated_resources,"
    "user,queue,node_class,memory_per_core,estimate,search_time,attempts,cost";

/// Writes cells straight into a block of the file: printing is a large part of a fast run.
class RowWriter {
 public:
  explicit RowWriter(const std::filesystem::path& file) : file_(file), block_(kBlockSize), out_(block_.data()) {}

  void cell(std::string_view text, char separator = ',') {
    make_room(text.size());
    end_cell(std::ranges::copy(text, out_).out, separator);
  }

  void number(double value) {
    make_room(kLongestDecimal);
    end_cell(write_decimal(out_, value), ',');
  }

  void integer(std::int64_t value, char separator = ',') {
    make_room(kLongestDecimal);
    end_cell(write_integer(out_, value), separator);
  }

  void replace_separator(char separator) { out_[-1] = separator; }

  void close() {
    flush();
    file_.close();
  }

 private:
  static constexpr std::size_t kBlockSize = 1 << 17;

  void end_cell(char* end, char separator) {
    *end = separator;
    out_ = end + 1;
  }

  void make_room(std::size_t letters) {
    if (letters >= static_cast<std::size_t>(std::to_address(block_.end()) - out_)) [[unlikely]] start_block(letters);
  }

  [[gnu::noinline]] void start_block(std::size_t letters) {
    flush();
    block_.resize(std::max(block_.size(), letters + 1));
    out_ = block_.data();
  }

  void flush() { file_.write({block_.data(), out_}); }

  OutputFile file_;
  std::vector<char> block_;
  char* out_;
};

std::vector<std::string> as_cells(const NameTable& names) {
  std::vector<std::string> cells;
  cells.reserve(names.size());
  for (NameId id = 0; id < names.size(); ++id) cells.push_back(csv_text(names[id]));
  return cells;
}

std::string_view success_and_state(JobState state) {
  if (state == JobState::kCompleted) return "1,COMPLETED_SUCCESSFULLY";
  return state == JobState::kKilled ? "0,COMPLETED_WALLTIME_REACHED" : "0,COMPLETED_KILLED";
}

void write_job_name(RowWriter& row, std::string_view name) {
  if (std::ranges::all_of(name, [](char letter) { return letter >= '0' && letter <= '9'; })) {
    row.cell(name);
  } else {
    row.cell(csv_text(name));
  }
}

void write_core_ranges(RowWriter& row, std::span<const CoreRange> cores) {
  for (std::size_t i = 0; i < cores.size(); ++i) {
    const CoreId first = cores[i].begin;
    while (i + 1 < cores.size() && cores[i + 1].begin == cores[i].end) ++i;
    if (cores[i].end - first > 1) row.integer(first, '-');
    row.integer(cores[i].end - 1, ' ');
  }
  row.replace_separator(',');
}

void write_times(RowWriter& row, Seconds submit, const JobRecord& record) {
  const Seconds wait = record.start - submit;
  const Seconds turnaround = wait + record.run_time;
  const double stretch = record.run_time > 0 ? turnaround / record.run_time : std::max(turnaround, 1.0);
  for (const double value :
       {record.start, record.run_time, record.start + record.run_time, wait, turnaround, stretch}) {
    row.number(value);
  }
}

}  // namespace

void write_jobs(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                const std::filesystem::path& file) {
  RowWriter row(file);
  row.cell(kJobColumns);
  for (const auto& [name, values] : outcome.columns) row.cell(name);
  row.replace_separator('\n');

  const std::string workload_name = csv_text(workload.name);
  const auto users = as_cells(workload.users);
  const auto queues = as_cells(workload.queues);
  std::vector<std::string> classes;
  for (const NodeClass& nodes : cluster.classes()) classes.push_back(csv_text(nodes.name));

  for (const Job& each : workload.jobs) {
    const JobRequest& job = each.request;
    const JobRecord& record = outcome.records[job.id];
    if (!record.ran()) continue;
    write_job_name(row, workload.job_names[job.id]);
    row.cell(workload_name);
    row.number(job.submit);
    row.integer(job.cores);
    row.number(job.limit);
    row.cell(success_and_state(record.state));
    write_times(row, job.submit, record);
    write_core_ranges(row, outcome.cores(record));
    row.cell(job.user ? users[*job.user] : std::string_view());
    row.cell(job.queue ? queues[*job.queue] : std::string_view());
    row.cell(classes[record.slowest_class]);
    row.integer(job.memory_per_core);
    row.number(record.estimate);
    row.number(record.search_time);
    row.integer(record.attempts);
    row.number(job_cost(cluster, outcome.cores(record), record.run_time));
    for (const auto& [name, values] : outcome.columns) row.number(values[job.id]);
    row.replace_separator('\n');
  }
  row.close();
}

void write_dropped(const Workload& workload, const Outcome& outcome, const std::filesystem::path& file) {
  std::vector<std::pair<const DroppedJob*, std::string_view>> dropped;
  dropped.reserve(workload.skipped.size() + outcome.rejected.size());
  for (const DroppedJob& job : workload.skipped) dropped.emplace_back(&job, "skipped");
  for (const DroppedJob& job : outcome.rejected) dropped.emplace_back(&job, "rejected");
  std::ranges::stable_sort(dropped, {}, [](const auto& entry) { return entry.first->line; });

  RowWriter row(file);
  row.cell("job_id,line,outcome,reason", '\n');
  for (const auto& [job, fate] : dropped) {
    write_job_name(row, job->job_name);
    row.integer(job->line);
    row.cell(fate);
    row.cell(csv_text(job->reason), '\n');
  }
  row.close();
}

Json describe_cluster(const Cluster& cluster) {
  Json classes = Json::array();
  for (ClassId id = 0; id < cluster.class_count(); ++id) {
    const NodeClass& nodes = cluster.classes()[id];
    classes.push_back({{"name", nodes.name},
                       {"count", nodes.count},
                       {"cores", nodes.cores},
                       {"speed", nodes.speed},
                       {"memory", nodes.memory ? Json(*nodes.memory) : Json()},
                       {"accelerators", nodes.accelerators},
                       {"price", nodes.price},
                       {"first_node", cluster.first_node(id)},
                       {"first_core", cluster.class_cores(id).begin}});
  }
  return {{"format_version", 1},
          {"nodes", cluster.node_count()},
          {"cores", cluster.core_count()},
          {"reference_speed", cluster.reference_speed()},
          {"classes", classes}};
}

}  // namespace egret
