#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace egret {

/// One record of the Standard Workload Format, as text and as numbers. The text points into the line.
class SwfLine {
 public:
  enum Field {
    kJob,
    kSubmit,
    kWait,
    kRunTime,
    kAllocatedCores,
    kCpuTime,
    kUsedMemory,
    kRequestedCores,
    kRequestedTime,
    kRequestedMemory,
    kStatus,
    kUser,
    kGroup,
    kExecutable,
    kQueue,
    kPartition,
    kPrecedingJob,
    kThinkTime,
    kFieldCount
  };

  /// Fields stand between blanks, or between the commas or semicolons of a spreadsheet. Throws BadLine.
  explicit SwfLine(std::string_view line);

  /// For a table with one tab between fields, where an empty cell or a space must not shift the later ones.
  static void check_tabbed_cells(std::string_view line);

  double number(Field field) const { return numbers_[field]; }
  /// Empty where the field is unknown (negative).
  std::string_view name(Field field) const { return numbers_[field] < 0 ? std::string_view() : texts_[field]; }
  std::string_view text(Field field) const { return texts_[field]; }
  /// Nothing where the field is negative.
  std::optional<double> seconds(Field field) const;
  /// Nothing where the field is not above 0.
  std::optional<int> cores(Field field) const;

 private:
  bool read_plain_integers(std::string_view line);
  void read_any_spelling(std::string_view line);
  [[noreturn]] void refuse(int field, std::string_view problem) const;

  std::array<std::string_view, kFieldCount> texts_;
  std::array<double, kFieldCount> numbers_;
};

}  // namespace egret
