#include "models/core/error.hpp"

#include <fmt/format.h>

#include <edlib.h>
#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

namespace egret {
namespace {

constexpr std::size_t kLongestQuote = 80;
constexpr std::size_t kMostNamesListed = 16;

/// In any case of letters.
int edit_distance(std::string from, std::string to) {
  boost::to_lower(from);
  boost::to_lower(to);
  const auto found = edlibAlign(from.data(), std::ssize(from), to.data(), std::ssize(to), edlibDefaultAlignConfig());
  edlibFreeAlignResult(found);
  return found.editDistance;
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
  const std::string start(name.substr(0, kLongestQuote));
  const auto distance = [&](const std::string& other) { return edit_distance(start, other); };
  message += fmt::format("; did you mean {}?", quote(*std::ranges::min_element(known, {}, distance)));
  if (known.size() <= kMostNamesListed) message += fmt::format(" (known: {})", fmt::join(known, ", "));
  return message;
}

std::size_t index_of_name(std::string_view kind, std::string_view name, const std::vector<std::string>& known) {
  const auto found = std::ranges::find(known, name);
  if (found == known.end()) throw InputError("{}", unknown_name(kind, name, known));
  return found - known.begin();
}

}  // namespace egret
