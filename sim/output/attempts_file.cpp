#include "sim/output/attempts_file.hpp"

namespace egret {

void AttemptsFile::add(const EndedAttempt& attempt) {
  constexpr std::size_t kAttemptsPerBatch = 16'384;
  if (filling_.attempts.size() == kAttemptsPerBatch) hand_over();
  filling_.attempts.push_back(attempt);
  for (const auto cores : {attempt.own_cores, attempt.borrowed_cores})
    filling_.cores.insert(filling_.cores.end(), cores.begin(), cores.end());
}

void AttemptsFile::finish() {
  if (filling_.attempts.empty()) return;
  hand_over();
  second_thread_.get();
  output_->close();
}

void AttemptsFile::hand_over() {
  if (second_thread_.valid()) second_thread_.get();
  if (!output_) {
    output_.emplace(file_);
    table_.emplace(workload_, cluster_);
    JobTable::write_header(rows_);
  }
  std::swap(filling_, writing_);
  filling_.attempts.clear();
  filling_.cores.clear();
  second_thread_ = std::async(std::launch::async, [this] { write(writing_); });
}

void AttemptsFile::write(const Batch& batch) {
  constexpr std::array<std::string_view, 5> kEndings{"0,REQUEUED_NODE_FAILED", "0,REQUEUED_STOPPED",
                                                     "0,REQUEUED_SUSPENDED", "0,REQUEUED_SAVED", "0,RESIZED"};
  constexpr std::size_t kLettersPerWrite = 1 << 18;  // They stay in the processor's cache.
  std::span<const CoreRange> left = batch.cores;
  const auto next = [&](std::size_t ranges) { return std::exchange(left, left.subspan(ranges)).first(ranges); };
  CoreSet cores;
  for (const auto& [request, record, times, cause, own, borrowed] : batch.attempts) {
    const auto first = next(own.size());
    unite(first, next(borrowed.size()), cluster_, cores);
    table_->write_first_columns(rows_, request, record, times, cores, kEndings[static_cast<std::size_t>(cause)]);
    table_->write_last_columns(rows_, request, times, cores);
    if (rows_.size() >= kLettersPerWrite) output_->write(rows_.take());
  }
  output_->write(rows_.take());
}

}  // namespace egret
