#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/workload/cells.hpp"
#include "sim/workload/sacct_alignment.hpp"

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
  kReqGres,
  kAllocGres,
  kSuspended,
  kReservation,
  kNodeList,
  kCluster,
  kColumnCount
};

std::string_view column_name(Column column);

/// The columns of sacct's output, and the cells of one row at a time.
class Table {
 public:
  Table() = default;
  /// A name may have sacct's width, as in "JobName%30".
  Table(std::span<const std::string_view> names, std::string_view separator);

  /// Nothing if the line is not sacct's header. Its separator is whatever follows its first name.
  static std::optional<Table> from_header(std::string_view line);
  /// For aligned output, whose header has a line of dashes under it.
  static std::optional<Table> from_aligned_header(std::string_view line, std::string_view dashes);

  bool has(Column column) const { return places_[column].has_value(); }
  std::optional<Column> repeated_column() const { return repeated_; }
  Column id_column() const { return has(kJobId) ? kJobId : kJobIdRaw; }
  bool is_aligned() const { return !starts_.empty(); }

  /// Whether the line has a job's id where a row has it.
  bool begins_row(std::string_view line) const;
  /// Whether a line that begins no row can be more of a free text in which `row` broke off.
  bool continues(std::string_view row, std::string_view line) const;

  /// The cells point into `line`. A row whose cells cannot be told apart is a BadLine.
  void read_row(std::string_view line);
  /// Whether a free text of that row held the separator.
  bool had_separator_in_text() const { return had_separator_in_text_; }
  /// Empty if there is no such column.
  std::string_view operator[](Column column) const {
    return has(column) ? cell_of(cells_[*places_[column]]) : std::string_view();
  }

 private:
  void cut_aligned(std::string_view line);
  void join_surplus();

  std::string separator_ = "|";
  std::vector<std::size_t> starts_;  ///< Of the columns of aligned output, in bytes.
  std::vector<Form> forms_;
  std::array<std::optional<std::size_t>, kColumnCount> places_{};
  std::optional<Column> repeated_;
  std::vector<std::string_view> cells_;
  bool had_separator_in_text_ = false;
};

}  // namespace egret::sacct
