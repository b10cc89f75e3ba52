#pragma once

#include <string>
#include <vector>

#include "sim/text/text_input.hpp"

namespace egret {

/// `row` is the line last read. Adds the further lines over which a quoted cell runs, and cuts it as cut_row() does.
void complete_row(TextInput& input, std::string& row, std::string_view separator,
                  std::vector<std::string_view>& pieces);

/// The header and the rows of a CSV file, whose quoted cells may run over several lines.
class TableRows {
 public:
  static constexpr std::size_t kMostLinesAboveHeader = 20;

  struct Header {
    std::size_t lines_above;
    std::string delimiter;
    std::vector<std::string> names;
  };

  /// The first line of `start` that has the column `wanted`, or else that is three or more names over as many cells.
  /// Without a `delimiter`, it is a comma, semicolon, tab or bar.
  static std::optional<Header> find_header(std::string_view start, std::string_view delimiter = {},
                                           std::optional<std::string_view> wanted = {});

  /// Reads up to the header, which find_header() found in what `input` has left.
  TableRows(TextInput& input, Header header);

  const std::vector<std::string>& names() const { return header_.names; }
  /// Goes to the next row that is neither empty nor the header again. False at the end.
  bool next();
  std::uint32_t line() const { return line_; }
  /// A BadLine unless the row has a cell for each name.
  void check_width() const;
  /// Without blanks and quotes. Valid until next().
  std::string_view operator[](std::size_t place) const { return cells_[place]; }

 private:
  TextInput& input_;
  Header header_;
  std::string row_;
  std::vector<std::string_view> cells_;
  std::vector<std::string> unescaped_;  ///< By place, for the cells that hold a quote.
  std::uint32_t line_ = 0;
};

}  // namespace egret
