#include "sim/output/result_files.hpp"

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>
#include <utility>

#include "models/core/file.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/decimal.hpp"
#include "sim/output/metrics.hpp"

namespace egret {
namespace {

constexpr std::size_t kJobsPerBatch = 8192;
constexpr std::string_view kJobColumns =
    "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success,final_state,"
    "starting_time,execution_time,finish_time,waiting_time,turnaround_time,stretch,allocated_resources,"
    "user,queue,node_class,memory_per_core,estimate,search_time,attempts,cost";
constexpr std::string_view kShapeColumns = "nodes,gpus,partition,account";

/// Rows of a CSV file, printed straight into a buffer: printing is a large part of a fast run.
class alignas(64) RowWriter {  // Two threads each use one, and must not share a cache line.
 public:
  void cell(std::string_view text, char separator = ',') {
    end_cell(std::ranges::copy(text, room_for(text.size())).out, separator);
  }
  void number(double value) { end_cell(write_decimal(room_for(kLongestDecimal), value), ','); }
  void integer(std::int64_t value, char separator = ',') {
    end_cell(write_integer(room_for(kLongestDecimal), value), separator);
  }
  void replace_separator(char separator) { buffer_[size_ - 1] = separator; }

  void move_to(OutputFile& file) { file.write({buffer_.data(), std::exchange(size_, 0)}); }

 private:
  char* room_for(std::size_t letters) {
    if (size_ + letters >= buffer_.size()) [[unlikely]] {
      buffer_.resize(2 * (size_ + letters + 1));
    }
    return buffer_.data() + size_;
  }

  void end_cell(char* end, char separator) {
    *end = separator;
    size_ = end + 1 - buffer_.data();
  }

  std::vector<char> buffer_;
  std::size_t size_ = 0;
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

void write_times(RowWriter& row, Seconds origin, Seconds submit, const JobRecord& record) {
  constexpr Seconds kShownAsZero = 0.5e-6;
  const Seconds wait = record.start - submit;
  const Seconds turnaround = wait + record.run_time;
  const double stretch = record.run_time >= kShownAsZero ? turnaround / record.run_time : std::max(turnaround, 1.0);
  for (const double value :
       {origin + record.start, record.run_time, origin + (record.start + record.run_time), wait, turnaround, stretch}) {
    row.number(value);
  }
}

class JobTable {
 public:
  JobTable(const Workload& workload, const Cluster& cluster, const Outcome& outcome)
      : workload_(workload),
        cluster_(cluster),
        outcome_(outcome),
        workload_name_(csv_text(workload.name)),
        users_(as_cells(workload.users)),
        queues_(as_cells(workload.queues)) {
    for (const NodeClass& nodes : cluster.classes()) classes_.push_back(csv_text(nodes.name));
  }

  void write_header(RowWriter& row) const {
    row.cell(kJobColumns);
    for (const auto& [name, values] : outcome_.columns) row.cell(name);
    row.cell(kShapeColumns, '\n');
  }

  void write_batch(RowWriter& rows, std::size_t first) const {
    for (std::size_t job = first; job < std::min(first + kJobsPerBatch, workload_.jobs.size()); ++job) {
      const JobRecord& record = outcome_.records[job];
      if (!record.ran()) continue;
      const JobRequest& request = outcome_.as_run(workload_.jobs[job].request);
      write_attempt(rows, request, record, success_and_state(record.state));
      for (const auto& [name, values] : outcome_.columns) rows.number(values[job]);
      write_shape(rows, request, record);
    }
  }

  void write_lost_attempts(RowWriter& rows) const {
    rows.cell(kJobColumns);
    rows.cell(kShapeColumns, '\n');
    for (const auto& [request, record, was_stopped] : outcome_.lost_attempts) {
      write_attempt(rows, request, record, was_stopped ? "0,REQUEUED_STOPPED" : "0,REQUEUED_NODE_FAILED");
      write_shape(rows, request, record);
    }
  }

 private:
  void write_attempt(RowWriter& row, const JobRequest& job, const JobRecord& record, std::string_view ending) const {
    write_job_name(row, workload_.job_names[job.id]);
    row.cell(workload_name_);
    row.number(workload_.origin + job.submit);
    row.integer(job.cores);
    row.number(job.limit);
    row.cell(ending);
    write_times(row, workload_.origin, job.submit, record);
    write_core_ranges(row, outcome_.cores(record));
    row.cell(job.user ? users_[*job.user] : std::string_view());
    row.cell(job.queue ? queues_[*job.queue] : std::string_view());
    row.cell(classes_[record.slowest_class]);
    row.integer(job.memory_per_core);
    row.number(record.estimate);
    row.number(record.search_time);
    row.integer(record.attempts);
    row.number(job_cost(cluster_, outcome_.cores(record), record.run_time));
  }

  void write_shape(RowWriter& row, const JobRequest& job, const JobRecord& record) const {
    row.integer(cluster_.nodes_of(outcome_.cores(record)));
    if (job.shape == nullptr) return row.cell("0,,", '\n');
    row.integer(job.shape->gpus);
    row.cell(csv_text(job.shape->partition));
    row.cell(csv_text(job.shape->account), '\n');
  }

  const Workload& workload_;
  const Cluster& cluster_;
  const Outcome& outcome_;

  // As cells.
  std::string workload_name_;
  std::vector<std::string> users_;
  std::vector<std::string> queues_;
  std::vector<std::string> classes_;
};

}  // namespace

void write_jobs(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                const std::filesystem::path& file) {
  const JobTable table(workload, cluster, outcome);
  OutputFile output(file);
  RowWriter rows;
  RowWriter rows_ahead;
  table.write_header(rows);
  rows.move_to(output);
  // Every other batch is printed by a second thread, while this one prints and stores.
  for (std::size_t first = 0; first < workload.jobs.size(); first += 2 * kJobsPerBatch) {
    const std::size_t ahead = first + kJobsPerBatch;
    auto printed = std::async(ahead < workload.jobs.size() ? std::launch::async : std::launch::deferred,
                              [&] { table.write_batch(rows_ahead, ahead); });
    table.write_batch(rows, first);
    rows.move_to(output);
    printed.get();
    rows_ahead.move_to(output);
  }
  output.close();
}

void write_attempts(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                    const std::filesystem::path& file) {
  RowWriter rows;
  JobTable(workload, cluster, outcome).write_lost_attempts(rows);
  OutputFile output(file);
  rows.move_to(output);
  output.close();
}

void write_dropped(const Workload& workload, const Outcome& outcome, const std::filesystem::path& file) {
  std::vector<std::pair<const DroppedJob*, std::string_view>> dropped;
  dropped.reserve(workload.skipped.size() + outcome.rejected.size());
  for (const DroppedJob& job : workload.skipped) dropped.emplace_back(&job, "skipped");
  for (const DroppedJob& job : outcome.rejected) dropped.emplace_back(&job, "rejected");
  std::ranges::stable_sort(dropped, {}, [](const auto& entry) { return entry.first->line; });

  RowWriter row;
  row.cell("job_id,line,outcome,reason", '\n');
  for (const auto& [job, fate] : dropped) {
    write_job_name(row, job->job_name);
    row.integer(job->line);
    row.cell(fate);
    row.cell(csv_text(job->reason), '\n');
  }
  OutputFile output(file);
  row.move_to(output);
  output.close();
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
                       {"accelerator_type", nodes.accelerator_type},
                       {"features", nodes.features},
                       {"weight", nodes.weight},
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
