#include "models/fuzzy/value.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "models/core/error.hpp"

namespace egret::fuzzy {
namespace {

/// Empty unless all of `text` is numbers in [0, 1] joined by colons.
std::vector<double> read_corners(std::string_view text) {
  std::vector<double> corners;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data();; ++next) {
    double corner = 0;
    const auto [stop, error] = std::from_chars(next, end, corner);
    if (error != std::errc{} || std::isnan(corner) || corner < 0 || corner > 1) return {};
    corners.push_back(corner);
    if (stop == end) return corners;
    if (*stop != ':') return {};
    next = stop;
  }
}

}  // namespace

FuzzyNumber FuzzyNumber::trapezoid(Interval support, Interval core) {
  FuzzyNumber number;
  for (int cut = 0; cut < kCuts; ++cut) {
    number.cuts[cut] = {std::lerp(support.low, core.low, level(cut)), std::lerp(support.high, core.high, level(cut))};
  }
  return number;
}

FuzzyNumber FuzzyNumber::parse(std::string_view text) {
  if (text == "unknown") return {};
  const std::vector<double> corners = read_corners(text);
  if (corners.empty() || corners.size() > 4 || !std::ranges::is_sorted(corners)) {
    throw InputError(
        "{} is not a value; write 0.3, 0.2:0.5, 0.1:0.3:0.5 or 0.1:0.2:0.4:0.5 (ascending, from 0 to 1), or unknown",
        quote(text));
  }
  const Interval support{corners.front(), corners.back()};
  return trapezoid(support, corners.size() <= 2 ? support : Interval{corners[1], corners[corners.size() - 2]});
}

double FuzzyNumber::expected_value() const {
  double sum = -(support().middle() + core().middle()) / 2;  // The trapezoidal rule counts the ends half.
  for (const Interval& cut : cuts) sum += cut.middle();
  return sum / (kCuts - 1);
}

std::string to_text(Interval value) {
  if (value.is_unknown()) return "unknown";
  if (value.is_crisp()) return fmt::format("{:.3f}", value.low);
  return fmt::format("[{:.3f}, {:.3f}]", value.low, value.high);
}

}  // namespace egret::fuzzy
