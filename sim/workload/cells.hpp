#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace egret {

inline bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

/// Without the blanks around it, the non-breaking ones of pasted text included.
std::string_view trimmed(std::string_view text);

/// Replaces `cells` by the trimmed cells of a line. A cell in double quotes, as spreadsheets write it, loses them and
/// may hold the separator.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

/// Whether the line holds nothing but blanks and separators, as a spreadsheet's empty row does, or is the fence
/// of pasted Markdown.
bool is_empty_row(std::string_view line);

/// The finite number that is all of `text`.
std::optional<double> parse_number(std::string_view text);

}  // namespace egret
