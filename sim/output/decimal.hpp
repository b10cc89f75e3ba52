#pragma once

#include <bit>
#include <boost/endian/conversion.hpp>
#include <charconv>
#include <cmath>
#include <cstdint>

// A fast run spends much of its time printing jobs.csv, and std::to_chars most of that on mispredicted branches.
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

/// At most six decimals, and no trailing zeros.
inline char* write_decimal(char* out, double number) {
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

}  // namespace egret
