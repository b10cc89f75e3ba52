#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "sim/workload/builder.hpp"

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

  /// How many numbers follow the 18 fields, before any text.
  int further_numbers() const { return further_numbers_; }

  double number(Field field) const { return numbers_[field]; }
  /// Empty where the field is unknown (negative).
  std::string_view name(Field field) const { return numbers_[field] < 0 ? std::string_view() : texts_[field]; }
  std::string_view text(Field field) const { return texts_[field]; }

  /// Nothing where the field is negative.
  std::optional<Seconds> seconds(Field field) const {
    if (numbers_[field] > kMaxLogSeconds) refuse(field, "is above the limit of 1e12; give times in seconds");
    return numbers_[field] < 0 ? std::nullopt : std::optional(numbers_[field]);
  }

  /// Nothing where the field is not above 0.
  std::optional<int> cores(Field field) const {
    if (numbers_[field] <= 0) return std::nullopt;
    if (numbers_[field] > kMaxJobCores) refuse(field, "is above the limit of 1e8; correct it");
    const auto count = static_cast<int>(numbers_[field]);
    if (count != numbers_[field]) refuse(field, "is not a whole number; correct it");
    return count;
  }

 private:
  bool read_plain_integers(std::string_view line);
  void read_any_spelling(std::string_view line);
  [[noreturn]] void refuse(int field, std::string_view problem) const;

  std::array<std::string_view, kFieldCount> texts_;
  std::array<double, kFieldCount> numbers_;
  int further_numbers_ = 0;
};

}  // namespace egret
