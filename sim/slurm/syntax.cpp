#include "sim/slurm/syntax.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <span>
#include <sstream>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/text_input.hpp"

namespace egret::slurm {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 26;
constexpr int kMaxIncludeDepth = 16;
constexpr std::size_t kMaxIncludedFiles = 1000;

/// "MaxJobsPU" for a heading that someone has respelt as "Max Jobs PU".
std::string column_name(std::string_view heading) {
  std::string name(heading);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_'; });
  return name;
}

/// Replaces `columns` by the header's, and returns its separator if it has all that are required.
std::optional<char> read_header(const Line& header, std::string_view required, std::vector<std::string_view>& columns) {
  const std::vector<std::string_view> needed = split_cells(required, '|');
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

constexpr std::string_view kRecordHeads = "NodeName PartitionName NodeSet DownNodes FrontendName SwitchName";
constexpr std::string_view kRepeatable = "SlurmctldHost Prolog* Epilog*";

/// "\#" is no comment.
std::string without_comment(std::string_view line) {
  std::size_t hash = line.find('#');
  while (hash != std::string_view::npos && hash > 0 && line[hash - 1] == '\\') hash = line.find('#', hash + 1);
  return boost::replace_all_copy(std::string(trimmed(line.substr(0, hash))), "\\#", "#");
}

/// Takes the first KEY=VALUE off `rest`.
Field take_field(std::string_view& rest, const std::string& where) {
  Field field{std::string(leading_key(rest)), "", where};
  if (field.name.empty())
    throw InputError("{}: expected KEY=VALUE at {}; correct it, or put # before it", where, quote(rest));
  rest.remove_prefix(rest.find('=') + 1);
  // Blanks may follow the =, but "Nodes= " is an empty list.
  if (field.key() == "nodes" && !rest.empty() && is_blank(rest.front()) && !leading_key(trimmed(rest)).empty()) {
    rest = trimmed(rest);
    return field;
  }
  rest = trimmed(rest);
  const bool is_quoted = rest.starts_with('"');
  const std::size_t end = is_quoted ? rest.find('"', 1) : std::min(rest.find_first_of(" \t"), rest.size());
  if (end == std::string_view::npos)
    throw InputError("{}: the quote after {}= is not closed; close it", where, field.name);
  field.value = is_quoted ? rest.substr(1, end - 1) : rest.substr(0, end);
  rest = trimmed(rest.substr(end + (is_quoted ? 1 : 0)));
  return field;
}

class ConfParser {
 public:
  ConfParser(const std::filesystem::path& folder, Remarks& remarks) : folder_(folder), remarks_(remarks) {}

  void parse(const std::vector<Line>& lines, int depth) {
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      const std::string& where = line->where;
      std::string text = without_comment(line->text);
      while (text.ends_with('\\')) {
        text.pop_back();
        if (line + 1 == lines.end()) throw InputError("{}: the file ends after a backslash; is it cut short?", where);
        ++line;
        text += (line->is_indented ? " " : "") + without_comment(line->text);
      }
      if (const std::string_view name = included_name(text); !name.empty()) {
        include(std::string(name), where, depth);
      } else {
        parse_fields(trimmed(text), where);
      }
    }
  }

  ConfRecords finish() { return std::move(result_); }

 private:
  void parse_fields(std::string_view rest, const std::string& where) {
    Record* record = nullptr;
    while (!rest.empty()) {
      Field field = take_field(rest, where);
      if (field.value.starts_with('=')) mend_double_equals(field);
      if (record != nullptr) {
        if (record->find(field.key()) != nullptr) note_repetition(field);
        record->fields.insert_or_assign(field.key(), field);
      } else if (is_among(field.name, kRecordHeads)) {
        record = &result_.records.emplace_back(Record{field});
      } else {
        const auto [earlier, is_new] = settings_.try_emplace(field.key(), field.value);
        if (earlier->second != field.value && !is_among(field.name, kRepeatable)) note_repetition(field);
        earlier->second = field.value;
        result_.records.push_back({field});
      }
    }
  }

  void note_repetition(const Field& field) {
    remarks_.add_detail("these are set twice, and the later value counts, as in Slurm", field.name);
  }

  /// Slurm keeps the second = in the value, and finds the options of a list by searching it for their names.
  void mend_double_equals(Field& field) {
    if (!boost::iends_with(field.name, "Parameters") || field.key() == "selecttypeparameters")
      field.fail("remove the second =");
    field.value.erase(0, 1);
    remarks_.add_detail(
        "Slurm takes a second = for part of the value and still finds every option after it, so all hold",
        field.name + "==");
  }

  void include(std::string name, const std::string& where, int depth) {
    boost::replace_all(name, "%c", settings_["clustername"]);
    std::filesystem::path file = folder_ / name;
    std::error_code ignored;
    // A copy of a site's files is seldom at the place that they name.
    if (const auto beside = folder_ / file.filename();
        !is_regular_file(file, ignored) && is_regular_file(beside, ignored)) {
      remarks_.add("these included files are not at their place, so those of the same name beside it are read", name);
      file = beside;
    }
    if (!is_regular_file(file, ignored))
      throw InputError("{}: the included file {} is missing; copy it beside this one", where, quote(name));
    if (depth == kMaxIncludeDepth || result_.included.size() == kMaxIncludedFiles) {
      throw InputError("{}: past the limit of {} included files, {} deep; does one include itself?", where,
                       kMaxIncludedFiles, kMaxIncludeDepth);
    }
    result_.included.push_back(file);
    parse(read_lines(file), depth + 1);
  }

  const std::filesystem::path& folder_;
  Remarks& remarks_;
  std::map<std::string, std::string> settings_;
  ConfRecords result_;
};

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
  for (const Line& line : std::span(lines).subspan(1)) {
    std::vector<std::string_view> cells = split_cells(line.text, *separator);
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
      Field field{std::string(name), std::string(word.substr(name.size() + 1)), line.where};
      // A reservation of single cores has these for each of its nodes.
      if (const Field* earlier = !is_head || last != nullptr ? records.back().find(field.key()) : nullptr;
          earlier != nullptr && is_among(name, "NodeName CoreIDs"))
        field.value = earlier->value + ' ' + field.value;
      is_in_free_text = is_among(name, kFreeText);
      last = is_head && last == nullptr ? &records.emplace_back(Record{field}).head
                                        : &records.back().fields.insert_or_assign(field.key(), field).first->second;
    }
  }
  return records;
}

std::string_view leading_key(std::string_view text) {
  const auto end =
      std::ranges::find_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  const std::string_view key(text.begin(), end);
  return trimmed(text.substr(key.size())).starts_with('=') ? key : std::string_view();
}

std::string_view included_name(std::string_view line) {
  constexpr std::string_view kWord = "include";
  if (line.size() <= kWord.size() || !boost::istarts_with(line, kWord) || !is_blank(line[kWord.size()])) return {};
  const std::string_view name = trimmed(line.substr(kWord.size()));
  return name.size() > 2 && name.front() == '"' && name.back() == '"' ? name.substr(1, name.size() - 2) : name;
}

ConfRecords parse_conf(const std::vector<Line>& lines, const std::filesystem::path& folder, Remarks& remarks) {
  ConfParser parser(folder, remarks);
  parser.parse(lines, 0);
  return parser.finish();
}

}  // namespace egret::slurm
