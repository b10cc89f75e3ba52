#include "models/core/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace egret {
namespace {

constexpr std::size_t kLongestQuote = 80;
constexpr std::size_t kMostNamesListed = 16;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const bool is_same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i - 1]));
      const std::size_t replaced = diagonal + (is_same ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return shown;
}

std::string quote(std::string_view text) {
  std::size_t shown = std::min(text.size(), kLongestQuote);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xc0) == 0x80) --shown;  // Not within a UTF-8 character.
  return fmt::format("'{}{}'", printable(text.substr(0, shown)), shown < text.size() ? "..." : "");
}

std::string unknown_name(std::string_view kind, std::string_view name, const std::vector<std::string>& known) {
  std::string message = fmt::format("unknown {} {}", kind, quote(name));
  if (known.empty()) return message;
  const auto distance = [&](const std::string& other) { return edit_distance(name.substr(0, kLongestQuote), other); };
  message += fmt::format("; did you mean {}?", quote(*std::ranges::min_element(known, {}, distance)));
  if (known.size() <= kMostNamesListed) message += fmt::format(" (known: {})", fmt::join(known, ", "));
  return message;
}

}  // namespace egret
