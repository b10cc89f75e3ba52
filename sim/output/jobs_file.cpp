#include <future>

#include "models/core/containers.hpp"
#include "sim/output/csv.hpp"
#include "sim/output/result_files.hpp"

namespace egret {
namespace {

constexpr std::size_t kJobsPerBatch = 8192;
constexpr std::string_view kJobColumns =
    "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success,final_state,"
    "starting_time,execution_time,finish_time,waiting_time,turnaround_time,stretch,allocated_resources,"
    "user,queue,node_class,memory_per_core,estimate,search_time,attempts,cost";
constexpr std::string_view kLastColumns = "nodes,gpus,partition,account,recorded_start,bounded_slowdown,measured";

std::string_view success_and_state(JobState state) {
  if (state == JobState::kCompleted) return "1,COMPLETED_SUCCESSFULLY";
  if (state == JobState::kErrored) return "0,COMPLETED_FAILED";
  return state == JobState::kKilled ? "0,COMPLETED_WALLTIME_REACHED" : "0,COMPLETED_KILLED";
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

using Columns = std::map<std::string_view, std::span<const double>>;

/// A stretch of jobs that are done. Their requests, records and columns stay as they are, so this copies only what a
/// running simulation may move.
struct JobBatch {
  void fill(const Outcome& outcome, std::size_t from, std::size_t until) {
    first = from;
    records = std::span(outcome.records).subspan(from, until - from);
    molded = {outcome.molded.lower_bound(from), outcome.molded.lower_bound(until)};
    histories = outcome.histories;
    columns.clear();
    for (const auto& [name, values] : outcome.columns) columns.emplace(name, values);
    cores.clear();
    for (const JobRecord& record : records) {
      for (const CoreRange& range : outcome.cores(record)) cores.push_back(range);
    }
  }

  std::size_t first = 0;
  std::span<const JobRecord> records;
  std::map<JobId, JobRequest> molded;
  std::span<const JobHistory> histories;  ///< By JobId, if there are any.
  Columns columns;
  std::vector<CoreRange> cores;  ///< Of all records, end to end.
  RowWriter rows;
};

class JobTable {
 public:
  JobTable(const Workload& workload, const Cluster& cluster)
      : workload_(workload),
        cluster_(cluster),
        workload_name_(csv_text(workload.name)),
        users_(map_to_vector(workload.users.all(), csv_text)),
        queues_(map_to_vector(workload.queues.all(), csv_text)) {
    for (const NodeClass& nodes : cluster.classes()) classes_.push_back(csv_text(nodes.name));
  }

  static void write_header(RowWriter& row, const Columns& columns) {
    row.cell(kJobColumns);
    for (const auto& [name, values] : columns) row.cell(name);
    row.cell(kLastColumns, '\n');
  }

  void write_batch(JobBatch& batch, Summary* summary = nullptr) const {
    const Columns& columns = batch.columns;
    if (batch.first == 0) write_header(batch.rows, columns);
    const CoreRange* next = batch.cores.data();
    auto job = static_cast<JobId>(batch.first);
    for (const JobRecord& record : batch.records) {
      const std::span cores(std::exchange(next, next + record.range_count), record.range_count);
      const auto molded = batch.molded.find(job);
      const JobRequest& request = molded == batch.molded.end() ? workload_.jobs[job].request : molded->second;
      ++job;
      if (!record.ran()) continue;
      const JobHistory history = batch.histories.empty() ? JobHistory() : batch.histories[request.id];
      const JobTimes times(workload_.jobs[request.id], request, record, history);
      write_attempt(batch.rows, request, record, times, cores, success_and_state(record.state));
      for (const auto& [name, values] : columns) batch.rows.number(values[request.id]);
      write_last_columns(batch.rows, request, times, cores);
      if (summary != nullptr) summary->add(request, record, cores, history);
    }
  }

  void write_attempt(RowWriter& row, const JobRequest& job, const JobRecord& record, const JobTimes& times,
                     std::span<const CoreRange> cores, std::string_view ending) const {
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
    row.number(job_cost(cluster_, cores, record.run_time));
  }

  void write_last_columns(RowWriter& row, const JobRequest& job, const JobTimes& times,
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

 private:
  const Workload& workload_;
  const Cluster& cluster_;

  // As cells.
  std::string workload_name_;
  std::vector<std::string> users_;
  std::vector<std::string> queues_;
  std::vector<std::string> classes_;
};

/// Calls print(batch, first row, end) for the rows from `first` to `end`, or once if the file has none. Two threads
/// each print and store every other batch.
template <class Print>
void print_on_two_threads(std::size_t first, std::size_t end, OutputFile& output, Print print) {
  std::array<JobBatch, 2> batches;
  std::array<std::shared_future<void>, 2> stored;
  const auto launch = end - first > kJobsPerBatch ? std::launch::async : std::launch::deferred;
  std::size_t turn = 0;
  for (; first < std::max<std::size_t>(end, 1); first += kJobsPerBatch, turn = 1 - turn) {
    if (stored[turn].valid()) stored[turn].get();
    stored[turn] = std::async(launch, [&, first, turn, before = stored[1 - turn]]() mutable {
      const std::shared_future<void> previous = std::move(before);
      print(batches[turn], first, std::min(first + kJobsPerBatch, end));
      if (previous.valid()) previous.get();
      output.write(batches[turn].rows.take());
    });
  }
  if (stored[1 - turn].valid()) stored[1 - turn].get();
}

struct JobsFile::State {
  JobTable table;
  OutputFile output;
  std::size_t written = 0;  ///< Jobs that are in the file, or with the second thread.
  std::size_t done = 0;     ///< All jobs before this one are known to be done.
  JobBatch ahead{};
  std::future<void> second_thread{};  ///< Last, so that it is waited for before the rest is destroyed.
};

JobsFile::JobsFile(const Workload& workload, const Cluster& cluster, const std::filesystem::path& file)
    : state_(new State{{workload, cluster}, OutputFile(file)}) {}

JobsFile::~JobsFile() = default;

void JobsFile::write_ahead(const Outcome& so_far, Summary* summary) {
  State& state = *state_;
  const auto is_done = [](const JobRecord& record) { return record.ran() || record.state == JobState::kRejected; };
  while (state.done < so_far.records.size() && is_done(so_far.records[state.done])) ++state.done;
  if (state.done < state.written + kJobsPerBatch) return;
  if (state.second_thread.valid()) {
    if (state.second_thread.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    state.second_thread.get();
  }
  const std::size_t end = std::min(state.done, state.written + 4 * kJobsPerBatch);
  state.ahead.fill(so_far, std::exchange(state.written, end), end);
  state.second_thread = std::async(std::launch::async, [&state, summary] {
    state.table.write_batch(state.ahead, summary);
    state.output.write(state.ahead.rows.take());
  });
}

void JobsFile::wait() {
  if (state_->second_thread.valid()) state_->second_thread.get();
}

void JobsFile::finish(const Outcome& outcome) {
  wait();
  State& state = *state_;
  print_on_two_threads(state.written, outcome.records.size(), state.output,
                       [&](JobBatch& batch, std::size_t first, std::size_t end) {
                         batch.fill(outcome, first, end);
                         state.table.write_batch(batch);
                       });
  state.output.close();
}

void write_attempts(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                    const std::filesystem::path& file) {
  const JobTable table(workload, cluster);
  constexpr std::array<std::string_view, 5> kEndings{"0,REQUEUED_NODE_FAILED", "0,REQUEUED_STOPPED",
                                                     "0,REQUEUED_SUSPENDED", "0,REQUEUED_SAVED", "0,RESIZED"};
  std::vector<Seconds> saved_times(workload.jobs.size());
  const auto saved_before = map_to_vector(outcome.earlier_attempts, [&](const EarlierAttempt& attempt) {
    return std::exchange(saved_times[attempt.request.id], saved_times[attempt.request.id] + attempt.saved_time);
  });
  OutputFile output(file);
  print_on_two_threads(0, saved_before.size(), output, [&](JobBatch& batch, std::size_t first, std::size_t end) {
    if (first == 0) JobTable::write_header(batch.rows, {});
    for (std::size_t place = first; place < end; ++place) {
      const auto& [request, record, cause, kept, saved_time] = outcome.earlier_attempts[place];
      const auto cores = outcome.cores(record);
      const JobTimes times(workload.jobs[request.id], request, record,
                           {outcome.history(request.id).time_alone, saved_before[place]});
      table.write_attempt(batch.rows, request, record, times, cores, kEndings[static_cast<std::size_t>(cause)]);
      table.write_last_columns(batch.rows, request, times, cores);
    }
  });
  output.close();
}

}  // namespace egret
