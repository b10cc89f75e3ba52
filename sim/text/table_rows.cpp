#include "sim/text/table_rows.hpp"

#include "sim/text/cells.hpp"

namespace egret {
namespace {

constexpr std::size_t kFewestColumns = 3;
constexpr int kMostLinesInTableRow = 1000;

bool is_title(std::string_view cell) { return !cell.empty() && !is_digit(cell.front()) && !parse_number(cell); }

}  // namespace

void complete_row(TextInput& input, std::string& row, std::string_view separator,
                  std::vector<std::string_view>& pieces) {
  const std::uint32_t first_line = input.line_number();
  for (int lines = 1; !cut_row(row, separator, pieces); ++lines) {
    const bool has_room = lines < kMostLinesInTableRow && row.size() < TextInput::kMaxLineBytes;
    const auto line = has_room ? input.next_line() : std::nullopt;
    // Skipping it as one bad line would lose all the rows that the quote has swallowed.
    if (!line)
      throw InputError("{}:{}: a quote is opened and not closed; close it or remove it", input.name(), first_line);
    row.append("\n").append(*line);
  }
}

std::optional<TableRows::Header> TableRows::find_header(std::string_view start, std::string_view delimiter,
                                                        std::optional<std::string_view> wanted) {
  std::vector<std::string_view> lines = first_lines(start, kMostLinesAboveHeader + 1);
  const std::vector<std::string_view> usual{",", ";", "\t", "|"};
  std::vector<std::string_view> cells;
  std::vector<std::string_view> below;
  for (std::size_t index = 0; index + 1 < lines.size(); ++index) {
    const auto next =
        std::ranges::find_if_not(lines.begin() + 1 + std::ptrdiff_t(index), lines.end() - 1, is_empty_row);
    for (const std::string_view separator : delimiter.empty() ? usual : std::vector{delimiter}) {
      cut_row(lines[index], separator, cells);
      for (std::string_view& cell : cells) cell = cell_of(cell);
      const auto titles = static_cast<std::size_t>(std::ranges::count_if(cells, is_title));
      const bool is_closed = cut_row(*next, separator, below);
      const bool is_header = wanted ? cells.size() > 1 && std::ranges::count(cells, *wanted) > 0
                                    : titles >= kFewestColumns &&
                                          titles + 1 >= cells.size() - std::ranges::count(cells, "") &&
                                          (below.size() == cells.size() || !is_closed);
      if (is_header) return Header{index, std::string(separator), {cells.begin(), cells.end()}};
    }
  }
  return std::nullopt;
}

TableRows::TableRows(TextInput& input, Header header) : input_(input), header_(std::move(header)) {
  for (std::size_t line = 0; line <= header_.lines_above; ++line) input.next_line();
}

bool TableRows::next() {
  while (const auto line = input_.next_line()) {
    if (is_empty_row(*line)) continue;
    row_ = *line;
    line_ = input_.line_number();
    complete_row(input_, row_, header_.delimiter, cells_);
    unescaped_.resize(std::max(unescaped_.size(), cells_.size()));
    for (std::size_t place = 0; place < cells_.size(); ++place) {
      const bool has_quote = cells_[place].find("\"\"") != std::string_view::npos;
      cells_[place] = has_quote ? trimmed(unescaped_[place] = exact_text(cells_[place])) : cell_of(cells_[place]);
    }
    if (!std::ranges::equal(cells_, header_.names)) return true;
  }
  return false;
}

void TableRows::check_width() const {
  if (cells_.size() == header_.names.size()) return;
  throw BadLine("{} cells under a header of {}; complete the row, or put quotes around a text that holds a {}",
                cells_.size(), header_.names.size(), quote(header_.delimiter));
}

}  // namespace egret
