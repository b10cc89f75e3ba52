#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace egret {

/// A double holds any whole number of so many.
inline constexpr std::size_t kMostExactDigits = 15;

inline bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline bool has_any(std::string_view text, const char* letters) {
  return text.find_first_of(letters) != std::string_view::npos;
}

/// Without the blanks around it, the non-breaking ones of pasted text included.
std::string_view trimmed(std::string_view text);

/// Whether the text is this word, in any case of its ASCII letters.
inline bool is_word(std::string_view text, std::string_view word) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; };
  return std::ranges::equal(text, word, {}, lower, lower);
}

/// The one CSV parser. Replaces `pieces` by what stands between the separators, blanks and quotes included. A piece in
/// double quotes may hold the separator. False if one is still open, so that the row may go on in the next line.
bool cut_row(std::string_view row, std::string_view separator, std::vector<std::string_view>& pieces);
/// A piece without the blanks and the quotes around it.
std::string_view cell_of(std::string_view piece);
/// A piece with only its quoting undone.
std::string exact_text(std::string_view piece);

/// Replaces `cells` by the trimmed cells of a line. A cell in double quotes, as spreadsheets write it, loses them and
/// may hold the separator.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);
std::vector<std::string_view> split_cells(std::string_view line, char separator);
std::vector<std::string> nonempty_cells(std::string_view list, char separator);

/// What stands between any of the separators, trimmed, unless it is empty. Quotes mean nothing.
std::vector<std::string_view> split_words(std::string_view line, const char* separators = " \t");

/// The first `count` lines of a text, without their ends. Those that it does not have are empty.
std::vector<std::string_view> first_lines(std::string_view text, std::size_t count);

/// Whether the line holds nothing but blanks and separators, as a spreadsheet's empty row does, or is the fence
/// of pasted Markdown.
bool is_empty_row(std::string_view line);

/// The finite number that is all of `text`.
std::optional<double> parse_number(std::string_view text);

}  // namespace egret
