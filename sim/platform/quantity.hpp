#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace egret {

enum class Quantity { kSpeed, kBytes, kBandwidth, kTime };

/// Reads a number with one of SimGrid's units ("2.5Gf", "64 GiB", "10Gbps", "50us"), or with none, as flop/s, bytes,
/// bytes/s or seconds.
std::optional<double> parse_quantity(std::string_view text, Quantity quantity);

/// Such as "2.5 Gf" or "64 GiB".
std::string quantity_text(double value, Quantity quantity);

/// Spellings to show in a message.
std::string_view quantity_examples(Quantity quantity);

}  // namespace egret
