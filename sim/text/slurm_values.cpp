#include "sim/text/slurm_values.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <chrono>
#include <cmath>

#include "sim/text/cells.hpp"

namespace egret::sacct {
namespace {

/// Takes numbers and separators from the front of a text. After a mismatch, complete() stays false.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  double number(double max) {
    std::uint64_t whole = 0;
    std::size_t digits = 0;
    for (; digits < rest_.size() && is_digit(rest_[digits]); ++digits) whole = 10 * whole + (rest_[digits] - '0');
    std::size_t length = digits;
    while (length < rest_.size() && (is_digit(rest_[length]) || rest_[length] == '.')) ++length;
    const bool is_whole = length == digits && digits > 0 && digits <= kMostExactDigits;
    const double value = is_whole ? static_cast<double>(whole) : parse_number(rest_.substr(0, length)).value_or(kNever);
    rest_.remove_prefix(length);
    matches_ = matches_ && value <= max;
    return matches_ ? value : 0;
  }

  int whole_number(int max) {
    const double value = number(max);
    matches_ = matches_ && value == std::floor(value);
    return static_cast<int>(value);
  }

  /// Takes the next character if it is one of these, and returns its place among them.
  std::optional<std::size_t> take(std::string_view letters) {
    const std::size_t place =
        rest_.empty() ? letters.size() : std::ranges::find(letters, rest_.front()) - letters.begin();
    if (place == letters.size()) return std::nullopt;
    rest_.remove_prefix(1);
    return place;
  }

  Scanner& expect(std::string_view letters) {
    matches_ = take(letters) && matches_;
    return *this;
  }

  /// A binary prefix's factor.
  std::optional<double> prefix() {
    const auto place = take("KMGTP");
    return place ? std::optional(std::ldexp(1024, 10 * static_cast<int>(*place))) : std::nullopt;
  }

  bool complete() const { return matches_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool matches_ = true;
};

constexpr double kLargestSacctNumber = 1e12;

Seconds utc_offset(Scanner& scanner) {
  const auto sign = scanner.take("+-Z");
  if (!sign || *sign == 2) return 0;
  int hours_and_minutes = scanner.whole_number(1400);
  if (scanner.take(":"))
    hours_and_minutes = 100 * hours_and_minutes + scanner.whole_number(59);
  else if (hours_and_minutes <= 14)
    hours_and_minutes *= 100;
  const int minutes = hours_and_minutes / 100 * 60 + hours_and_minutes % 100;
  return 60.0 * (*sign == 0 ? minutes : -minutes);
}

}  // namespace

bool is_unset(std::string_view text) {
  if (!text.empty() && is_digit(text.front())) return false;
  constexpr std::array<std::string_view, 7> kWords{"",        "Unknown", "None", "UNLIMITED", "Partition_Limit",
                                                   "INVALID", "N/A"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return is_word(text, word); });
}

std::optional<Seconds> parse_time(std::string_view text) {
  const bool is_date = text.size() > 13 && text[13] == ':';  // Spares the attempt at a number.
  if (const auto epoch = is_date ? std::nullopt : parse_number(text)) {
    const bool is_spreadsheet_day = *epoch < 1e5 && *epoch != std::floor(*epoch);
    return *epoch >= 0 && *epoch <= kLargestSacctNumber && !is_spreadsheet_day ? epoch : std::nullopt;
  }
  Scanner scanner(text);
  const std::chrono::year year(scanner.whole_number(9999));
  const std::chrono::month month(scanner.expect("-/").whole_number(12));
  const std::chrono::day day(scanner.expect("-/").whole_number(31));
  Seconds time = 3600.0 * scanner.expect("T -").whole_number(23);
  time += 60.0 * scanner.expect(":").whole_number(59);
  if (scanner.take(":")) time += scanner.number(60);
  time -= utc_offset(scanner);
  const std::chrono::year_month_day date(year, month, day);
  if (!scanner.complete() || !date.ok() || year < std::chrono::year(1970)) return std::nullopt;
  return std::max(0.0, time + 86400.0 * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()));
}

std::optional<Seconds> parse_time_or_date(std::string_view text) {
  const auto time = parse_time(text);
  return time ? time : parse_time(std::string(text) + "T00:00");
}

std::string time_text(Seconds time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(static_cast<std::time_t>(time)));
}

std::optional<Seconds> parse_duration(std::string_view text) {
  constexpr int kLargestPart = 10'000'000;
  Scanner scanner(text);
  const bool has_days = text.find('-') != std::string_view::npos;
  const auto colons = std::ranges::count(text, ':');
  if (colons > 2 || (colons == 0 && !has_days)) return std::nullopt;
  Seconds total = 0;
  if (has_days) {
    total = 86400.0 * scanner.whole_number(kLargestPart);
    scanner.expect("-");
  }
  Seconds unit = has_days || colons == 2 ? 3600 : 60;
  total += unit * scanner.whole_number(kLargestPart);
  while (scanner.take(":")) total += (unit /= 60) * scanner.number(60);
  return scanner.complete() ? std::optional(total) : std::nullopt;
}

std::optional<double> parse_count(std::string_view text) {
  if (const auto plain = parse_number(text)) {
    if (*plain < 0 || *plain != std::floor(*plain)) return std::nullopt;
    return plain;
  }
  Scanner scanner(text);
  const double number = scanner.number(kLargestSacctNumber);
  const double factor = scanner.prefix().value_or(1);
  return scanner.complete() ? std::optional(std::round(number * factor)) : std::nullopt;
}

std::optional<Memory> parse_memory(std::string_view text) {
  constexpr double kMegabyte = 1 << 20;
  constexpr double kUnsetMegabytes = 0x1p63;  // Slurm 21.08 to 23.02 prints its mark for no value as a number.
  constexpr double kPerCoreFlag = 0x1p31;     // Up to 16.05 this bit meant "per core", and later versions show it.
  Scanner scanner(text);
  const double number = scanner.number(1e30);
  const auto prefix = scanner.prefix();
  Memory memory{number * prefix.value_or(kMegabyte), Memory::Per::kJob};
  if (const auto per = scanner.take("nc")) memory.per = *per == 0 ? Memory::Per::kNode : Memory::Per::kCore;
  const double megabytes = memory.bytes / kMegabyte;
  if (scanner.take("?") || megabytes >= kUnsetMegabytes) {
    memory.bytes = 0;
  } else if (number > kLargestSacctNumber) {
    return std::nullopt;
  } else if (memory.per == Memory::Per::kNode && megabytes >= kPerCoreFlag && megabytes < 2 * kPerCoreFlag) {
    memory = {(megabytes - kPerCoreFlag) * kMegabyte, Memory::Per::kCore};
  }
  return scanner.complete() ? std::optional(memory) : std::nullopt;
}

std::string resource_name(std::string_view name) {
  const std::size_t colon = std::min(name.find(':'), name.size());
  return boost::to_lower_copy(std::string(name.substr(0, colon))).append(name.substr(colon));
}

bool is_local_date(std::string_view text) {
  const std::size_t colon = text.find(':');
  return colon != std::string_view::npos && !has_any(text.substr(colon), "+-Z");
}

std::string_view resource(std::string_view resources, std::string_view key) {
  for (std::size_t at = resources.find(key); at != std::string_view::npos; at = resources.find(key, at + 1)) {
    const std::string_view rest = resources.substr(at + key.size());
    if ((at == 0 || resources[at - 1] == ',') && rest.starts_with('=')) return rest.substr(1, rest.find(',') - 1);
  }
  return {};
}

}  // namespace egret::sacct
