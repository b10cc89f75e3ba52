#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace egret::sacct {

enum Column {
  kJobId,
  kJobIdRaw,
  kSubmit,
  kStart,
  kEnd,
  kElapsed,
  kElapsedRaw,
  kTimelimit,
  kTimelimitRaw,
  kReqCpus,
  kAllocCpus,
  kNCpus,
  kReqTres,
  kAllocTres,
  kNNodes,
  kAllocNodes,
  kReqNodes,
  kReqMem,
  kState,
  kUser,
  kUid,
  kJobName,
  kPartition,
  kQos,
  kAccount,
  kEligible,
  kConstraints,
  kSubmitLine,
  kColumnCount
};

std::string_view column_name(Column column);

/// The columns of sacct's output, and the cells of one row at a time.
class Table {
 public:
  /// Nothing if the line is not sacct's header. Its separator is '|', or that of a spreadsheet.
  static std::optional<Table> from_header(std::string_view line);

  bool has(Column column) const { return places_[column].has_value(); }
  std::optional<Column> repeated_column() const { return repeated_; }

  /// The cells point into `line`. A row with another number of cells than the header is a BadLine.
  void read_row(std::string_view line);
  /// Empty if there is no such column.
  std::string_view operator[](Column column) const {
    return has(column) ? cells_[*places_[column]] : std::string_view();
  }

 private:
  char separator_ = '|';
  std::size_t width_ = 0;
  std::array<std::optional<std::size_t>, kColumnCount> places_{};
  std::optional<Column> repeated_;
  std::vector<std::string_view> cells_;
};

}  // namespace egret::sacct
