#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/text/cells.hpp"
#include "sim/workload/accounting/accounting.hpp"

/// sacct quotes nothing, so a cell may hold the separator. The forms of the other cells then tell where it ends.
namespace egret::sacct {

enum class Form : std::uint8_t {
  kWord,
  kId,
  kTime,
  kNumber,
  kDuration,
  // These may hold a comma or a blank.
  kState,
  kResources,
  kNodes,
  kFlags,
  kConstraints,
  // These may hold anything, even the end of a line.
  kCommand,
  kText
};

/// Of any column that sacct can print.
Form form_of(std::string_view column);
inline bool is_free_text(Form form) { return form >= Form::kCommand; }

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

/// What the table's present row says of a job. A cell that cannot be read is a BadLine.
AccountingRecord to_record(const Table& row, std::uint32_t line);

/// From trackable resources such as "cpu=8,mem=16G,node=1,gres/gpu=2". `column` is for the BadLine.
AccountingRecord::Resources read_resources(std::string_view column, std::string_view text);

}  // namespace egret::sacct
