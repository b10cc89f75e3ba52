#pragma once

#include <future>
#include <memory>
#include <memory_resource>
#include <variant>

#include "sim/workload/accounting.hpp"

namespace egret {

/// Hands records to a log in their order, on a second thread, while the reader parses the next ones. The reader leaves
/// the log alone until finish().
class RecordBatches {
 public:
  explicit RecordBatches(AccountingLog& log) : log_(log) {}

  /// `parse` makes a record, or nothing, of a copy of the row that lives long enough. It may throw a BadLine.
  template <class Parse>
  void add(std::uint32_t line, std::string_view row, Parse parse) {
    char* const copy = static_cast<char*>(open_->text.allocate(row.size(), 1));
    try {
      if (const auto record = parse(std::string_view(copy, row.copy(copy, row.size()))))
        open_->rows.emplace_back(line, *record);
    } catch (const BadLine& problem) {
      open_->rows.emplace_back(line, problem);
    }
    if (open_->rows.size() == kRowsInBatch) hand_over(std::launch::async);
  }

  void finish() {
    hand_over(std::launch::deferred);
    adding_.get();
  }

 private:
  static constexpr std::size_t kRowsInBatch = 4096;
  struct Batch {
    std::pmr::monotonic_buffer_resource text;
    std::vector<std::pair<std::uint32_t, std::variant<AccountingRecord, BadLine>>> rows;
  };

  void hand_over(std::launch how) {
    if (adding_.valid()) adding_.get();
    std::swap(open_, closed_);
    open_->rows.clear();
    open_->text.release();
    adding_ = std::async(how, [this] {
      for (const auto& row : closed_->rows) {
        log_.builder().read_record(row.first, [&] {
          if (const auto* problem = std::get_if<BadLine>(&row.second)) throw *problem;
          log_.add(std::get<AccountingRecord>(row.second));
        });
      }
    });
  }

  AccountingLog& log_;
  std::unique_ptr<Batch> open_ = std::make_unique<Batch>();
  std::unique_ptr<Batch> closed_ = std::make_unique<Batch>();
  std::future<void> adding_;  ///< Last, so that its thread has ended before the batches go.
};

}  // namespace egret
