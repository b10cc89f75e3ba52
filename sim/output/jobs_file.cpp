#include <future>

#include "sim/output/job_table.hpp"
#include "sim/output/result_files.hpp"

namespace egret {
namespace {

constexpr std::size_t kJobsPerBatch = 8192;

std::string_view success_and_state(JobState state) {
  if (state == JobState::kCompleted) return "1,COMPLETED_SUCCESSFULLY";
  if (state == JobState::kErrored) return "0,COMPLETED_FAILED";
  return state == JobState::kKilled ? "0,COMPLETED_WALLTIME_REACHED" : "0,COMPLETED_KILLED";
}

}  // namespace

/// A stretch of jobs that are done. Their requests, records and columns stay as they are, so this copies only what a
/// running simulation may move.
class JobBatch {
 public:
  void fill(const Workload& workload, const Outcome& outcome, std::size_t from, std::size_t until) {
    first_ = from;
    jobs_ = std::span(workload.jobs).subspan(from, until - from);
    records_ = std::span(outcome.records).subspan(from, until - from);
    histories_ = outcome.histories;
    columns_ = {outcome.columns.begin(), outcome.columns.end()};
    molded_.clear();
    cores_.clear();
    for (JobId job = from; job < until; ++job) {
      if (!outcome.molded.empty()) molded_.push_back(outcome.as_run(workload.jobs[job].request));
      for (const CoreRange& range : outcome.cores(outcome.records[job])) cores_.push_back(range);
    }
  }

  /// Valid until the next call.
  std::string_view print(const JobTable& table, Summary* summary = nullptr) {
    if (first_ == 0) JobTable::write_header(rows_, keys_of(columns_));
    const CoreRange* next = cores_.data();
    for (std::size_t index = 0; index < records_.size(); ++index) {
      const JobRecord& record = records_[index];
      const std::span cores(std::exchange(next, next + record.range_count), record.range_count);
      if (!record.ran()) continue;
      const JobRequest& request = molded_.empty() ? jobs_[index].request : molded_[index];
      const JobHistory history = histories_.empty() ? JobHistory() : histories_[request.id];
      const JobTimes times(jobs_[index], request, record, history);
      table.write_first_columns(rows_, request, record, times, cores, success_and_state(record.state));
      for (const auto& [name, values] : columns_) rows_.number(values[request.id]);
      table.write_last_columns(rows_, request, times, cores);
      if (summary != nullptr) summary->add(request, record, cores, history);
    }
    return rows_.take();
  }

 private:
  std::size_t first_ = 0;
  std::span<const Job> jobs_;
  std::span<const JobRecord> records_;
  std::vector<JobRequest> molded_;         ///< Of all jobs as they ran, if any is.
  std::span<const JobHistory> histories_;  ///< By JobId, if there are any.
  std::vector<std::pair<std::string_view, std::span<const double>>> columns_;
  std::vector<CoreRange> cores_;  ///< Of all records, end to end.
  RowWriter rows_;
};

struct JobsFile::State {
  const Workload& workload;
  JobTable table;
  OutputFile output;
  std::size_t written = 0;  ///< Jobs that are in the file, or with the second thread.
  std::size_t done = 0;     ///< All jobs before this one are known to be done.
  JobBatch ahead{};
  std::future<void> second_thread{};  ///< Last, so that it is waited for before the rest is destroyed.
};

JobsFile::JobsFile(const Workload& workload, const Cluster& cluster, const std::filesystem::path& file)
    : state_(new State{workload, {workload, cluster}, OutputFile(file)}) {}

JobsFile::~JobsFile() = default;

void JobsFile::write_ahead(const Outcome& so_far, Summary* summary) {
  State& state = *state_;
  while (state.done < so_far.records.size() && so_far.records[state.done].is_done()) ++state.done;
  // Batches shrink towards the end, so that little is left to print when the run is over.
  const std::size_t batch = std::clamp(so_far.records.size() - state.done, kJobsPerBatch / 8, kJobsPerBatch);
  if (state.done < state.written + batch) return;
  if (state.second_thread.valid()) {
    if (state.second_thread.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    state.second_thread.get();
  }
  const std::size_t end = std::min(state.done, state.written + 4 * kJobsPerBatch);
  state.ahead.fill(state.workload, so_far, std::exchange(state.written, end), end);
  state.second_thread = std::async(std::launch::async,
                                   [&state, summary] { state.output.write(state.ahead.print(state.table, summary)); });
}

void JobsFile::wait() {
  if (state_->second_thread.valid()) state_->second_thread.get();
}

/// Two threads each print and store every other batch.
void JobsFile::finish(const Outcome& outcome) {
  wait();
  State& state = *state_;
  const std::size_t end = outcome.records.size();
  std::array<JobBatch, 2> batches;
  std::array<std::shared_future<void>, 2> stored;
  const auto launch = end - state.written > kJobsPerBatch ? std::launch::async : std::launch::deferred;
  std::size_t turn = 0;
  for (std::size_t first = state.written; first < std::max<std::size_t>(end, 1);
       first += kJobsPerBatch, turn = 1 - turn) {
    if (stored[turn].valid()) stored[turn].get();
    stored[turn] = std::async(launch, [&, first, turn, before = stored[1 - turn]]() mutable {
      const std::shared_future<void> previous = std::move(before);
      batches[turn].fill(state.workload, outcome, first, std::min(first + kJobsPerBatch, end));
      const std::string_view rows = batches[turn].print(state.table);
      if (previous.valid()) previous.get();
      state.output.write(rows);
    });
  }
  if (stored[1 - turn].valid()) stored[1 - turn].get();
  state.output.close();
}

}  // namespace egret
