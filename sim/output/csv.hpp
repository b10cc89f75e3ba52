#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace egret {

/// Text as one cell: quoted where CSV needs it, and after an apostrophe where a spreadsheet would see a formula.
std::string csv_text(std::string_view text);

/// A finite number as one cell: at most six decimals, no trailing zeros.
std::string csv_number(double number);

/// A CSV file that Egret wrote, with csv_text() undone.
class CsvTable {
 public:
  /// A file that is missing, empty or ragged is an InputError.
  explicit CsvTable(const std::filesystem::path& file);

  const std::vector<std::string>& header() const { return header_; }
  std::size_t row_count() const { return cell_ends_.size() / header_.size() - 1; }
  /// A missing column is an InputError.
  std::size_t column(std::string_view name) const;
  std::string_view text(std::size_t row, std::size_t column) const { return cell((row + 1) * header_.size() + column); }
  /// Anything but a number is an InputError.
  double number(std::size_t row, std::size_t column) const;

 private:
  std::string_view cell(std::size_t index) const;

  std::string file_;
  std::string letters_;
  std::vector<std::size_t> cell_ends_;
  std::vector<std::string> header_;
};

}  // namespace egret
