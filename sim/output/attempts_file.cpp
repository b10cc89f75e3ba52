#include "sim/output/attempts_file.hpp"

namespace egret {

namespace {

constexpr std::size_t kAttemptsPerBatch = 8192;
constexpr std::size_t kMostBatchesBehind = 32;

/// The other thread has read it last, so it lies in another core's cache. GCC drops a call that only prefetches.
template <class Item>
[[gnu::always_inline]] inline void prefetch_room(const std::vector<Item>& items) {
  constexpr std::size_t kLine = 64;
  const std::size_t room = (items.capacity() - items.size()) * sizeof(Item);
  for (std::size_t ahead = 8 * kLine; ahead < std::min(12 * kLine, room); ahead += kLine)
    __builtin_prefetch(reinterpret_cast<const char*>(items.data() + items.size()) + ahead, /*rw=*/1);
}

}  // namespace

AttemptsFile::~AttemptsFile() {
  for (const Batch& batch : writing_) batch.written.wait();
}

void AttemptsFile::add(const EndedAttempt& attempt, const Outcome& so_far) {
  if (waiting_.empty() || waiting_.back().attempts.size() == kAttemptsPerBatch) begin_batch(so_far);
  Batch& batch = waiting_.back();
  prefetch_room(batch.attempts);
  prefetch_room(batch.cores);
  batch.attempts.push_back(attempt);
  for (const auto cores : {attempt.own_cores, attempt.borrowed_cores})
    batch.cores.insert(batch.cores.end(), cores.begin(), cores.end());
}

void AttemptsFile::begin_batch(const Outcome& so_far) {
  const auto is_final = [&](const EarlierAttempt& attempt) { return so_far.records[attempt.job].is_done(); };
  while (!waiting_.empty()) {
    const auto first = so_far.earlier_attempts.begin() + static_cast<std::ptrdiff_t>(handed_over_);
    if (!std::all_of(first, first + kAttemptsPerBatch, is_final)) break;
    hand_over_first(so_far);
  }
  const bool has_spare =
      writing_.size() > kMostBatchesBehind ||
      (writing_.size() > 1 && writing_.front().written.wait_for(std::chrono::seconds(0)) == std::future_status::ready);
  if (!has_spare) return void(waiting_.emplace_back());
  writing_.front().written.get();
  waiting_.splice(waiting_.end(), writing_, writing_.begin());
  waiting_.back().attempts.clear();
  waiting_.back().cores.clear();
}

void AttemptsFile::finish(const Outcome& outcome) {
  if (waiting_.empty()) return;
  while (!waiting_.empty()) hand_over_first(outcome);
  writing_.back().written.get();
  output_->close();
}

void AttemptsFile::hand_over_first(const Outcome& outcome) {
  if (!output_) {
    output_.emplace(file_);
    table_.emplace(workload_, cluster_);
    JobTable::write_header(rows_);
    saved_times_.resize(workload_.jobs.size());
  }
  Batch& batch = waiting_.front();
  auto attempt = outcome.earlier_attempts.begin() + static_cast<std::ptrdiff_t>(handed_over_);
  for (batch.saved_before.clear(); batch.saved_before.size() < batch.attempts.size(); ++attempt, ++handed_over_)
    saved_times_[attempt->job] = batch.saved_before.emplace_back(saved_times_[attempt->job]) + attempt->saved_time;

  if (writing_.size() > kMostBatchesBehind) std::prev(writing_.end(), kMostBatchesBehind)->written.get();
  auto before = writing_.empty() ? std::shared_future<void>() : writing_.back().written;
  batch.written =
      std::async(std::launch::async, [this, &batch, histories = std::span(outcome.histories), before]() mutable {
        if (const std::shared_future<void> previous = std::move(before); previous.valid()) previous.get();
        write(batch, histories);
      });
  writing_.splice(writing_.end(), waiting_, waiting_.begin());
}

void AttemptsFile::write(const Batch& batch, std::span<const JobHistory> histories) {
  constexpr std::array<std::string_view, 5> kEndings{"0,REQUEUED_NODE_FAILED", "0,REQUEUED_STOPPED",
                                                     "0,REQUEUED_SUSPENDED", "0,REQUEUED_SAVED", "0,RESIZED"};
  constexpr std::size_t kLettersPerWrite = 1 << 18;  // They stay in the processor's cache.
  std::span<const CoreRange> left = batch.cores;
  const auto next = [&](std::size_t ranges) { return std::exchange(left, left.subspan(ranges)).first(ranges); };
  CoreSet cores;
  auto saved_before = batch.saved_before.begin();
  for (const auto& [request, record, cause, own, borrowed] : batch.attempts) {
    const auto time_alone = histories.empty() ? std::nullopt : histories[request.id].time_alone;
    const JobTimes times(workload_.jobs[request.id], request, record, {time_alone, *saved_before++});
    const auto first = next(own.size());
    unite(first, next(borrowed.size()), cluster_, cores);
    table_->write_first_columns(rows_, request, record, times, cores, kEndings[static_cast<std::size_t>(cause)]);
    table_->write_last_columns(rows_, request, times, cores);
    if (rows_.size() >= kLettersPerWrite) output_->write(rows_.take());
  }
  output_->write(rows_.take());
}

}  // namespace egret
