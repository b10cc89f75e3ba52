#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "models/core/error.hpp"
#include "sim/slurm/syntax.hpp"
#include "sim/text/cells.hpp"

namespace egret::slurm {
namespace {

constexpr std::string_view kRecordHeads = "NodeName PartitionName NodeSet DownNodes FrontendName";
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
    remarks_.add("these are set twice, and the later value counts, as in Slurm", field.name);
  }

  /// Slurm keeps the second = in the value, and finds the options of a list by searching it for their names.
  void mend_double_equals(Field& field) {
    if (!boost::iends_with(field.name, "Parameters") || field.key() == "selecttypeparameters")
      field.fail("remove the second =");
    field.value.erase(0, 1);
    remarks_.add("Slurm takes a second = for part of the value and still finds every option after it, so all hold",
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
