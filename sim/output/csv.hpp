#pragma once

// A fast run spends much of its time printing jobs.csv, and std::to_chars most of that on mispredicted branches.

#include <algorithm>
#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/core/file.hpp"

namespace egret {

/// The room that the functions below need at `out`. They return the end of the number, and may write past it.
inline constexpr std::size_t kLongestDecimal = 32;

/// The eight digits of a number under 10^8, one in each byte, the first in the lowest.
constexpr std::uint64_t eight_digits(std::uint64_t number) {
  const std::uint64_t fours = number / 10'000 | (number % 10'000) << 32;
  const std::uint64_t hundreds = (fours * 10'486 >> 20) & 0x7f'0000'007f;
  const std::uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const std::uint64_t tens = (twos * 103 >> 10) & 0xf'000f'000f'000f;
  return tens | (twos - 10 * tens) << 8;
}

inline void store_digits(char* out, std::uint64_t digits) {
  boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(out), digits + 0x3030'3030'3030'3030);
}

inline char* write_integer(char* out, std::int64_t number) {
  if (number < 0 || number >= 100'000'000) return std::to_chars(out, out + kLongestDecimal, number).ptr;
  const std::uint64_t digits = eight_digits(number);
  const int leading_zeros = std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
  store_digits(out, digits >> 8 * leading_zeros);
  return out + 8 - leading_zeros;
}

/// The letters of each number under 10,000, the first in the lowest byte.
extern const std::array<std::uint32_t, 10'000> kSmallNumbers;

/// Quicker where most numbers are among those.
inline char* write_count(char* out, std::int64_t number) {
  if (static_cast<std::uint64_t>(number) >= kSmallNumbers.size()) return write_integer(out, number);
  const std::uint32_t letters = kSmallNumbers[number];
  boost::endian::store_little_u32(reinterpret_cast<unsigned char*>(out), letters);
  return out + (std::bit_width(letters) + 2) / 8;
}

/// At most six decimals, and no trailing zeros.
[[gnu::always_inline]] inline char* write_decimal(char* out, double number) {
  constexpr std::int64_t kMillion = 1'000'000;
  if (!(std::abs(number) < 1e12)) return std::to_chars(out, out + kLongestDecimal, number).ptr;
  auto whole = static_cast<std::int64_t>(number);
  const double fraction = std::abs(number - static_cast<double>(whole));
  if (fraction == 0) return write_integer(out, whole);
  auto millionths = (static_cast<std::int64_t>(fraction * 2 * kMillion) + 1) / 2;
  whole = std::abs(whole) + millionths / kMillion;
  millionths %= kMillion;
  if (number < 0 && whole + millionths > 0) *out++ = '-';
  out = write_integer(out, whole);
  if (millionths == 0) return out;
  const std::uint64_t digits = eight_digits(100 * millionths);
  *out++ = '.';
  store_digits(out, digits);
  return out + 8 - std::countl_zero(digits) / 8;
}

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

/// Rows of a CSV file, printed straight into a buffer: printing is a large part of a fast run.
class alignas(64) RowWriter {  // Two threads each use one, and must not share a cache line.
 public:
  void cell(std::string_view text, char separator = ',') {
    end_cell(std::ranges::copy(text, room_for(text.size())).out, separator);
  }
  void job_name(std::string_view name) {
    if (std::ranges::all_of(name, [](char letter) { return letter >= '0' && letter <= '9'; })) return cell(name);
    cell(csv_text(name));
  }
  [[gnu::always_inline]] void number(double value) {  // Each column then has branches of its own to predict.
    end_cell(write_decimal(room_for(kLongestDecimal), value), ',');
  }
  void integer(std::int64_t value, char separator = ',') {
    end_cell(write_count(room_for(kLongestDecimal), value), separator);
  }
  /// print(first letter) makes a cell of at most so many, and returns its end.
  template <class Print>
  void fill(std::size_t letters, Print print) {
    end_cell(print(room_for(letters)), ',');
  }

  std::size_t size() const { return size_; }
  /// The rows so far, valid until the next cell.
  std::string_view take() { return {buffer_.data(), std::exchange(size_, 0)}; }

 private:
  char* room_for(std::size_t letters) {
    if (size_ + letters >= buffer_.size()) [[unlikely]] {
      buffer_.resize(2 * (size_ + letters + 1));
    }
    return buffer_.data() + size_;
  }

  void end_cell(char* end, char separator) {
    *end = separator;
    size_ = end + 1 - buffer_.data();
  }

  std::vector<char> buffer_;
  std::size_t size_ = 0;
};

}  // namespace egret
