#pragma once

#include <array>
#include <string>
#include <string_view>

namespace egret::fuzzy {

/// A value known to lie in [low, high], within [0, 1]. By default nothing is known of it.
struct Interval {
  double low = 0;
  double high = 1;

  double middle() const { return (low + high) / 2; }
  bool is_crisp() const { return low == high; }
  bool is_unknown() const { return low <= 0 && high >= 1; }
  bool operator==(const Interval&) const = default;
};

inline constexpr Interval kUnknown{};
constexpr Interval crisp(double value) { return {value, value}; }

/// A fuzzy number as its alpha-cuts at 0, 0.05, ..., 1, each inside the one before.
struct FuzzyNumber {
  static constexpr int kCuts = 21;
  static constexpr double level(int cut) { return static_cast<double>(cut) / (kCuts - 1); }

  /// Membership rises from 0 at the ends of `support` to 1 over `core`. A crisp core gives a triangle.
  static FuzzyNumber trapezoid(Interval support, Interval core);
  /// Reads "unknown", or one to four ascending numbers joined by colons: a value, interval, triangle or trapezoid.
  static FuzzyNumber parse(std::string_view text);

  Interval support() const { return cuts.front(); }
  Interval core() const { return cuts.back(); }
  /// One number that stands for it: the middle of the cuts, averaged over the levels (Yager's index).
  double expected_value() const;

  std::array<Interval, kCuts> cuts{};
};

/// "0.250", "[0.250, 0.500]" or "unknown".
std::string to_text(Interval value);

}  // namespace egret::fuzzy
