#include "sim/slurm/parsable.hpp"

#include <algorithm>
#include <span>

#include "models/core/error.hpp"
#include "sim/slurm/lines.hpp"
#include "sim/workload/cells.hpp"

namespace egret::slurm {
namespace {

/// "MaxJobsPU" for a heading that someone has respelt as "Max Jobs PU".
std::string column_name(std::string_view heading) {
  std::string name(heading);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_'; });
  return name;
}

/// Replaces `columns` by the header's, and returns its separator if it has all that are required.
std::optional<char> read_header(const Line& header, std::string_view required, std::vector<std::string_view>& columns) {
  std::vector<std::string_view> needed;
  split_cells(required, '|', needed);
  const auto is_there = [&](std::string_view name) {
    return std::ranges::any_of(columns, [&](std::string_view column) { return is_word(column_name(column), name); });
  };
  for (const char separator : {'|', ';', '\t', ','}) {
    split_cells(header.text, separator, columns);
    if (std::ranges::all_of(needed, is_there) && (columns.size() > 1 || separator == ',')) return separator;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Record> read_parsable(const std::filesystem::path& file, std::string_view required,
                                  std::string_view command) {
  const std::vector<Line> lines = read_lines(file);
  if (lines.size() < 2) throw InputError("{}: there is no row here; export it with '{}'", file.string(), command);
  std::vector<std::string_view> columns;
  const auto separator = read_header(lines.front(), required, columns);
  if (!separator)
    throw InputError("{}: expected a header with {}; export it with '{}'", lines.front().where, required, command);
  std::vector<Record> rows;
  std::vector<std::string_view> cells;
  for (const Line& line : std::span(lines).subspan(1)) {
    split_cells(line.text, *separator, cells);
    if (cells == columns) continue;
    // Trimming a line takes its empty last cells, if tabs part them.
    if (separator == '\t' && cells.size() < columns.size()) cells.resize(columns.size());
    if (cells.size() != columns.size()) {
      throw InputError("{}: {} cells under a header of {}; export it again with '{}'", line.where, cells.size(),
                       columns.size(), command);
    }
    Record& row = rows.emplace_back();
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const Field field{column_name(columns[column]), std::string(cells[column]), line.where};
      if (field.name.empty() && field.value.empty()) continue;
      if (!row.fields.emplace(field.key(), field).second) field.fail("the header has this column twice; remove one");
    }
  }
  return rows;
}

}  // namespace egret::slurm
