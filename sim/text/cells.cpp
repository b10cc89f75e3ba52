#include "sim/text/cells.hpp"

#include <charconv>
#include <cmath>
#include <cstdint>

namespace egret {
namespace {

/// Of the cell that `opening` begins. Two quotes in a row are one quote of its text.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t closing = text.find('"', opening + 1);
  while (closing != std::string_view::npos && text.substr(closing, 2) == "\"\"") closing = text.find('"', closing + 2);
  return closing;
}

bool is_quoted(std::string_view cell) { return cell.starts_with('"') && closing_quote(cell, 0) == cell.size() - 1; }

}  // namespace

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

bool cut_row(std::string_view row, std::string_view separator, std::vector<std::string_view>& pieces) {
  const auto next_separator = [&](std::size_t from) {
    return separator.size() == 1 ? row.find(separator.front(), from) : row.find(separator, from);
  };
  const bool has_quotes = row.find('"') != std::string_view::npos;
  bool is_closed = true;
  pieces.clear();
  for (std::size_t begin = 0, end = 0; end < row.size(); begin = end + separator.size()) {
    end = next_separator(begin);
    if (has_quotes && trimmed(row.substr(begin, end - begin)).starts_with('"')) {
      const std::size_t closing = closing_quote(row, row.find('"', begin));
      const std::size_t next = next_separator(closing);
      is_closed = is_closed && closing != std::string_view::npos;
      if (closing != std::string_view::npos && trimmed(row.substr(closing + 1, next - closing - 1)).empty()) end = next;
    }
    pieces.push_back(row.substr(begin, end - begin));
  }
  return is_closed;
}

std::string_view cell_of(std::string_view piece) {
  piece = trimmed(piece);
  return is_quoted(piece) ? trimmed(piece.substr(1, piece.size() - 2)) : piece;
}

std::string exact_text(std::string_view piece) {
  if (!is_quoted(trimmed(piece))) return std::string(piece);
  piece = trimmed(piece);
  std::string text;
  for (std::size_t next = 1; next + 1 < piece.size(); next += piece.substr(next).starts_with("\"\"") ? 2 : 1)
    text += piece[next];
  return text;
}

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cut_row(line, {&separator, 1}, cells);
  for (std::string_view& cell : cells) cell = cell_of(cell);
}

std::vector<std::string_view> split_cells(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  split_cells(line, separator, cells);
  return cells;
}

std::vector<std::string> nonempty_cells(std::string_view list, char separator) {
  std::vector<std::string_view> cells = split_cells(list, separator);
  std::erase(cells, "");
  return {cells.begin(), cells.end()};
}

std::vector<std::string_view> split_words(std::string_view line, const char* separators) {
  std::vector<std::string_view> words;
  for (std::size_t begin = 0, end = 0; end < line.size(); begin = end + 1) {
    end = line.find_first_of(separators, begin);
    if (const auto word = trimmed(line.substr(begin, end - begin)); !word.empty()) words.push_back(word);
  }
  return words;
}

std::vector<std::string_view> first_lines(std::string_view text, std::size_t count) {
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  std::vector<std::string_view> lines(count);
  for (std::string_view& line : lines) {
    line = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    while (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

bool is_empty_row(std::string_view line) {
  return line.find_first_not_of(" \t,;|\"\x1a") == std::string_view::npos || line.starts_with("```");
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  // Whole numbers are most of any log, and are read several times as fast.
  if (std::uint64_t whole = 0;
      !text.empty() && text.size() <= kMostExactDigits && std::from_chars(begin, end, whole).ptr == end) {
    return static_cast<double>(whole);
  }
  double number = 0;
  const auto [stop, error] = std::from_chars(begin, end, number);
  if (error != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace egret
