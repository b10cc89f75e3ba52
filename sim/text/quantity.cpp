#include "sim/text/quantity.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "models/core/error.hpp"
#include "sim/text/cells.hpp"

namespace egret {
namespace {

using UnitTable = std::map<std::string, double, std::less<>>;

void add_multiples(UnitTable& units, const std::string& unit, double size) {
  units[unit] = size;
  units["k" + unit] = 1e3 * size;
  double decimal = size;
  double binary = size;
  for (const std::string prefix : {"K", "M", "G", "T", "P"}) {
    units[prefix + unit] = decimal *= 1000;
    units[fmt::format("{}i{}", prefix, unit)] = binary *= 1024;
  }
}

UnitTable units_of(Quantity quantity) {
  UnitTable units{{"", 1}};
  switch (quantity) {
    case Quantity::kSpeed:
      for (const char* unit : {"f", "flops", "flop/s"}) add_multiples(units, unit, 1);
      break;
    case Quantity::kBytes:
      add_multiples(units, "B", 1);
      break;
    case Quantity::kBandwidth:
      for (const char* unit : {"Bps", "B/s"}) add_multiples(units, unit, 1);
      for (const char* unit : {"bps", "b/s", "bit/s"}) add_multiples(units, unit, 0.125);
      break;
    case Quantity::kTime:
      units.insert({{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9}});
      break;
  }
  return units;
}

}  // namespace

std::optional<double> parse_quantity(std::string_view text, Quantity quantity) {
  static const std::array kTables{units_of(Quantity::kSpeed), units_of(Quantity::kBytes),
                                  units_of(Quantity::kBandwidth), units_of(Quantity::kTime)};
  text = trimmed(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const UnitTable& units = kTables[static_cast<int>(quantity)];
  const auto unit = units.find(trimmed(text.substr(end - text.data())));
  if (error != std::errc() || unit == units.end() || !std::isfinite(number * unit->second)) return std::nullopt;
  // Dividing gives "50us" the same bits as 50e-6.
  return quantity == Quantity::kTime ? number / std::round(1 / unit->second) : number * unit->second;
}

std::string quantity_text(double value, Quantity quantity) {
  if (quantity == Quantity::kTime) {
    return value < 1e-3 ? fmt::format("{:.4g} us", value * 1e6) : fmt::format("{:.6g} ms", value * 1e3);
  }
  constexpr std::array kPrefixes{"", "K", "M", "G", "T", "P"};
  const double step = quantity == Quantity::kBytes ? 1024 : 1000;
  std::size_t power = 0;
  for (; value >= step && power + 1 < kPrefixes.size(); ++power) value /= step;
  const char* const bytes = power == 0 ? "B" : "iB";
  const char* const rate = quantity == Quantity::kSpeed ? "f" : "B/s";
  return fmt::format("{:.4g} {}{}", value, kPrefixes[power], quantity == Quantity::kBytes ? bytes : rate);
}

double quantity_in(const JsonField& field, Quantity quantity, double min, double max) {
  constexpr std::array kExamples{R"(flop/s, or such as "2.5Gf")", R"(bytes, or such as "64GiB" or "500MB")",
                                 R"(bytes/s, or such as "10Gbps" or "1.25GBps")", R"(seconds, or such as "50us")"};
  const char* const examples = kExamples[static_cast<int>(quantity)];
  const auto value = field.is_text() ? parse_quantity(field.text(), quantity) : field.number();
  if (!value) field.fail(fmt::format("cannot read {}; give {}", quote(field.text()), examples));
  if (*value < min || *value > max) {
    field.fail(fmt::format("{:g} is not from {:g} to {:g}; give {}", *value, min, max, examples));
  }
  return *value;
}

}  // namespace egret
