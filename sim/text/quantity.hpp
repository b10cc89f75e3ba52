#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/core/json.hpp"

namespace egret {

enum class Quantity { kSpeed, kBytes, kBandwidth, kTime };

/// Reads a number with SimGrid's common units ("2.5Gf", "64 GiB", "10Gbps", "50us"), or with none, as flop/s, bytes,
/// bytes/s or seconds.
std::optional<double> parse_quantity(std::string_view text, Quantity quantity);

/// Such as "2.5 Gf" or "64 GiB".
std::string quantity_text(double value, Quantity quantity);

inline constexpr double kLargestQuantity = 1e18;

/// A number, or a text with a unit. Anything else, or one out of range, is an InputError.
double quantity_in(const JsonField& field, Quantity quantity, double min, double max = kLargestQuantity);

}  // namespace egret
