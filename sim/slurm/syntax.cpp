#include "sim/slurm/syntax.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <span>
#include <sstream>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/text_input.hpp"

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

/// scontrol prints these last, as the administrator typed them.
constexpr std::string_view kFreeText = "Reason Comment Extra";

}  // namespace

std::vector<Line> split_lines(const std::string& bytes, const std::string& file_name) {
  std::vector<Line> lines;
  if (bytes.empty() || bytes == "\xef\xbb\xbf") return lines;
  std::istringstream stream(bytes);
  TextInput input(stream, file_name);
  std::size_t size = 0;
  while (const auto line = input.next_line()) {
    size += line->size() + 1;
    if (size > kMaxFileBytes)
      throw InputError("{}: larger than the limit of {} bytes; use a smaller file", file_name, kMaxFileBytes);
    // Files that were joined keep their byte-order marks, and pasted text has non-breaking blanks.
    std::string text = boost::replace_all_copy(std::string(*line), "\xef\xbb\xbf", "");
    boost::replace_all(text, "\xc2\xa0", " ");
    if (is_empty_row(text) || trimmed(text).starts_with('#')) continue;
    lines.push_back(
        {std::string(trimmed(text)), fmt::format("{}:{}", file_name, input.line_number()), is_blank(text.front())});
  }
  return lines;
}

std::vector<Line> read_lines(const std::filesystem::path& file) {
  return split_lines(read_file(file, kMaxFileBytes), file.string());
}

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

std::vector<Record> parse_listing(const std::vector<Line>& lines, std::string_view heads) {
  std::vector<Record> records;
  bool is_in_free_text = false;
  for (const Line& line : lines) {
    const std::string_view first_key = leading_key(line.text);
    if (first_key.empty() && is_in_free_text && line.is_indented) continue;
    const bool is_head = is_among(first_key, heads);
    if (first_key.empty() || (records.empty() && !is_head)) {
      throw InputError("{}: {} is not what scontrol prints here; remove it, or export the file again", line.where,
                       quote(line.text));
    }
    is_in_free_text = false;
    Field* last = nullptr;
    for (std::string_view rest = line.text; !rest.empty() && !is_in_free_text;) {
      const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
      rest = trimmed(rest.substr(word.size()));
      const std::string_view name = leading_key(word);
      if (name.empty()) {  // A value with blanks, such as OS=Linux 6.1 #1 SMP.
        if (last == nullptr) throw InputError("{}: remove the blank before the =, as scontrol prints none", line.where);
        last->value.append(" ").append(word);
        continue;
      }
      const Field field{std::string(name), std::string(word.substr(name.size() + 1)), line.where};
      is_in_free_text = is_among(name, kFreeText);
      last = is_head && last == nullptr ? &records.emplace_back(Record{field}).head
                                        : &records.back().fields.insert_or_assign(field.key(), field).first->second;
    }
  }
  return records;
}

}  // namespace egret::slurm
