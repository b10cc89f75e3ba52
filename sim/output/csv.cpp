#include "sim/output/csv.hpp"

#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "models/core/error.hpp"
#include "sim/text/cells.hpp"

namespace egret {

constexpr std::array<std::uint32_t, 10'000> kSmallNumbers = [] {
  std::array<std::uint32_t, 10'000> letters{};
  for (std::uint32_t number = 0; number < letters.size(); ++number) {
    const std::uint32_t before = number < 10 ? 0 : letters[number / 10];
    letters[number] = before | ('0' + number % 10) << (std::bit_width(before) + 2) / 8 * 8;
  }
  return letters;
}();

std::string csv_text(std::string_view text) {
  std::string cell(text);
  if (text.find_first_of("=+-@' \t\r\n") == 0) cell.insert(0, 1, '\'');
  // Spreadsheets of some regions split on semicolons or tabs.
  if (text.find_first_of(",\"\r\n;\t") == std::string_view::npos) return cell;
  return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

std::string csv_number(double number) {
  std::array<char, kLongestDecimal> digits{};
  return {digits.data(), write_decimal(digits.data(), number)};
}

CsvTable::CsvTable(const std::filesystem::path& file) : file_(file.string()) {
  std::string bytes = read_file(file, std::numeric_limits<std::size_t>::max());
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  bytes.erase(bytes.find_last_not_of("\r\n") + 1);
  if (bytes.empty()) throw InputError("{}: the file is empty; write it again", file_);
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0, end = 0, row = 1; end < bytes.size(); begin = end + 1, ++row) {
    // csv_text() doubles each quote of a text, so the row ends at the first line end after an even number.
    bool is_quoted = false;
    for (end = begin; end < bytes.size() && (is_quoted || bytes[end] != '\n'); ++end) is_quoted ^= bytes[end] == '"';
    if (is_quoted) throw InputError("{}:{}: a quote is not closed; the file is damaged, write it again", file_, row);
    std::string_view text = std::string_view(bytes).substr(begin, end - begin);
    if (text.ends_with('\r')) text.remove_suffix(1);
    cut_row(text, ",", pieces);
    for (const std::string_view piece : pieces) {
      letters_ += exact_text(piece);
      cell_ends_.push_back(letters_.size());
      if (row == 1) header_.emplace_back(cell(header_.size()));
    }
    if (pieces.empty() || pieces.size() != header_.size())
      throw InputError("{}:{}: expected {} cells; the file is damaged, write it again", file_, row, header_.size());
  }
}

std::string_view CsvTable::cell(std::size_t index) const {
  const std::size_t begin = index == 0 ? 0 : cell_ends_[index - 1];
  const std::string_view text(letters_.data() + begin, cell_ends_[index] - begin);
  return text.substr(text.starts_with('\'') ? 1 : 0);
}

std::size_t CsvTable::column(std::string_view name) const {
  const auto found = std::ranges::find(header_, name);
  if (found == header_.end()) throw InputError("{}:1: the column {} is missing; write it again", file_, quote(name));
  return found - header_.begin();
}

double CsvTable::number(std::size_t row, std::size_t column) const {
  const std::string_view digits = text(row, column);
  if (const auto value = parse_number(digits)) return *value;
  throw InputError("{}:{}: {} is {}, not a number; write the file again", file_, row + 2, header_[column],
                   quote(digits));
}

}  // namespace egret
