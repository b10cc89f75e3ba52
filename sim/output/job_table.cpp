#include "sim/output/job_table.hpp"

namespace egret {
namespace {

constexpr std::string_view kJobColumns =
    "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success,final_state,"
    "starting_time,execution_time,finish_time,waiting_time,turnaround_time,stretch,allocated_resources,"
    "user,queue,node_class,memory_per_core,estimate,search_time,attempts,cost";
constexpr std::string_view kLastColumns = "nodes,gpus,partition,account,recorded_start,bounded_slowdown,measured";

/// Every other range is a single core, so nothing branches on that.
void write_core_ranges(RowWriter& row, std::span<const CoreRange> cores) {
  row.fill(2 * kLongestDecimal * cores.size(), [&](char* out) {
    for (std::size_t index = 0; index < cores.size(); ++index) {
      const CoreId first = cores[index].begin;
      while (index + 1 < cores.size() && cores[index + 1].begin == cores[index].end) ++index;
      char* const dash = write_count(out, first);
      *dash = '-';
      out = write_count(out + (dash + 1 - out) * (cores[index].end - first > 1 ? 1 : 0), cores[index].end - 1);
      *out++ = ' ';
    }
    return out - 1;
  });
}

void write_times(RowWriter& row, Seconds origin, const JobRecord& record, const JobTimes& times) {
  constexpr Seconds kShownAsZero = 0.5e-6;
  const Seconds turnaround = times.turnaround;
  const double stretch = record.run_time >= kShownAsZero ? turnaround / record.run_time : std::max(turnaround, 1.0);
  for (const double value : {origin + record.start, record.run_time, origin + (record.start + record.run_time),
                             times.wait, turnaround, stretch}) {
    row.number(value);
  }
}

}  // namespace

JobTable::JobTable(const Workload& workload, const Cluster& cluster)
    : workload_(workload),
      cluster_(cluster),
      workload_name_(csv_text(workload.name)),
      users_(map_to_vector(workload.users.all(), csv_text)),
      queues_(map_to_vector(workload.queues.all(), csv_text)) {
  for (const NodeClass& nodes : cluster.classes()) classes_.push_back(csv_text(nodes.name));
}

void JobTable::write_header(RowWriter& row, const std::vector<std::string_view>& other_columns) {
  row.cell(kJobColumns);
  for (const std::string_view name : other_columns) row.cell(name);
  row.cell(kLastColumns, '\n');
}

void JobTable::write_first_columns(RowWriter& row, const JobRequest& job, const JobRecord& record,
                                   const JobTimes& times, std::span<const CoreRange> cores,
                                   std::string_view ending) const {
  row.job_name(workload_.job_names[job.id]);
  row.cell(workload_name_);
  row.number(workload_.origin + job.submit);
  row.integer(job.cores);
  row.number(job.limit);
  row.cell(ending);
  write_times(row, workload_.origin, record, times);
  write_core_ranges(row, cores);
  row.cell(job.user ? users_[*job.user] : std::string_view());
  row.cell(job.queue ? queues_[*job.queue] : std::string_view());
  row.cell(classes_[record.slowest_class]);
  row.integer(job.memory_per_core);
  row.number(record.estimate);
  row.number(record.search_time);
  row.integer(record.attempts);
  row.number(cluster_.cost_of(cores, record.run_time));
}

void JobTable::write_last_columns(RowWriter& row, const JobRequest& job, const JobTimes& times,
                                  std::span<const CoreRange> cores) const {
  row.integer(cluster_.nodes_of(cores));
  if (job.shape == nullptr) {
    row.cell("0,,");
  } else {
    row.integer(job.shape->gpus);
    row.cell(csv_text(job.shape->partition));
    row.cell(csv_text(job.shape->account));
  }
  if (const Seconds start = workload_.recorded_run(job.id).start; start < kNever) {
    row.number(start);
  } else {
    row.cell("");
  }
  row.number(times.bounded_slowdown());
  row.cell(workload_.is_measured(job) ? "1" : "0", '\n');
}

}  // namespace egret
