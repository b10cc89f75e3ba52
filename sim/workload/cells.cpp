#include "sim/workload/cells.hpp"

#include <charconv>
#include <cmath>

namespace egret {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kHardSpace = "\xc2\xa0";
  while (!text.empty()) {
    if (is_blank(text.front())) {
      text.remove_prefix(1);
    } else if (is_blank(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kHardSpace)) {
      text.remove_prefix(kHardSpace.size());
    } else if (text.ends_with(kHardSpace)) {
      text.remove_suffix(kHardSpace.size());
    } else {
      break;
    }
  }
  return text;
}

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t begin = 0, end = 0; end < line.size(); begin = end + 1) {
    end = line.find(separator, begin);
    std::string_view cell = trimmed(line.substr(begin, end - begin));
    if (cell.starts_with('"')) {
      const std::size_t opening = line.find('"', begin);
      std::size_t closing = line.find('"', opening + 1);
      while (closing != std::string_view::npos && line.substr(closing, 2) == "\"\"") {
        closing = line.find('"', closing + 2);
      }
      const std::size_t next = line.find(separator, closing);
      if (closing != std::string_view::npos && trimmed(line.substr(closing + 1, next - closing - 1)).empty()) {
        cell = trimmed(line.substr(opening + 1, closing - opening - 1));
        end = next;
      }
    }
    cells.push_back(cell);
  }
}

bool is_empty_row(std::string_view line) {
  return line.find_first_not_of(" \t,;|\"\x1a") == std::string_view::npos || line.starts_with("```");
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace egret
