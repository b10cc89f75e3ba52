#include "sim/workload/sacct/table.hpp"

#include <algorithm>
#include <ranges>

#include "sim/text/slurm_values.hpp"

namespace egret::sacct {
namespace {

using Pieces = std::span<const std::string_view>;

constexpr std::size_t kMostSurplus = 100;

bool is_letter(char letter) { return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'); }

/// A small number could be anything, so only a time after 1973 counts.
bool is_real_time(std::string_view text) { return parse_time(text) >= 1e8; }

/// "billing=1,cpu=1,mem=2G": each key once, and the cores among them.
bool are_resources(Pieces pieces) {
  const auto key = [](std::string_view piece) { return piece.substr(0, piece.find('=')); };
  for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) {
    if (!has_any(*piece, "=") || std::ranges::find(pieces.begin(), piece, key(*piece), key) != piece) return false;
  }
  return pieces.size() == 1 || std::ranges::count(pieces, "cpu", key) > 0;
}

bool is_command(std::string_view start) {
  const std::string_view program = start.substr(0, start.find(' '));
  return std::ranges::any_of(std::array{"sbatch", "srun", "salloc", "scrontab"},
                             [&](const char* name) { return program.ends_with(name); });
}

bool is_job_id(std::string_view text) {
  const std::string_view job = text.substr(0, text.find('.'));
  return !job.empty() && is_digit(job.front()) && job.find_first_not_of("0123456789_+[]-,%:") == std::string_view::npos;
}

bool fits_alone(Form form, std::string_view cell) {
  if (is_unset(cell)) return true;
  switch (form) {
    case Form::kId:
      return is_job_id(cell);
    case Form::kTime:
      return is_real_time(cell);
    case Form::kNumber:
      return is_digit(cell.front()) && !has_any(cell, "=: ");
    case Form::kDuration:
      return parse_duration(cell).has_value();
    case Form::kState:
    case Form::kFlags:
      return cell.front() >= 'A' && cell.front() <= 'Z';
    case Form::kResources:
      return has_any(cell, "=");
    case Form::kCommand:
      return is_command(cell);
    case Form::kText:
      return true;
    default:
      return !has_any(cell, "=");
  }
}

bool fits(Form form, Pieces pieces, std::string_view separator, std::size_t columns) {
  if (pieces.size() == 1) return fits_alone(form, cell_of(pieces.front()));
  const auto all_are_names = [&] {
    return std::ranges::all_of(
        pieces, [&](auto piece) { return !piece.empty() && fits_alone(form, piece) && !has_any(piece, " "); });
  };
  // As many pieces as a row has, with a time among them, are a second record whose line end was lost.
  const bool is_record = pieces.size() >= columns && std::ranges::any_of(pieces, is_real_time);
  switch (form) {
    case Form::kState:
      return separator == " " && pieces.size() == 3 && pieces[1] == "by";
    case Form::kResources:
      return separator == "," && are_resources(pieces);
    case Form::kNodes:
      if (separator == " ") return pieces.size() == 2 && pieces[1] == "assigned";
      return separator == "," && all_are_names() && is_letter(pieces.front().front()) &&
             (is_letter(pieces.back().front()) || has_any(pieces.back(), "]"));
    case Form::kFlags:
      return separator == "," && all_are_names();
    case Form::kConstraints:
      return (separator == "," || separator == "|" || separator == "&") && all_are_names();
    case Form::kCommand:
      return is_command(pieces.front()) && !is_record;
    default:
      return form == Form::kText && !is_record;
  }
}

/// Where each column may begin among a row's pieces, and the row's end.
struct Alignment {
  std::vector<std::size_t> earliest;
  std::vector<std::size_t> latest;

  bool is_certain(std::size_t column) const {
    return earliest[column] == latest[column] && earliest[column + 1] == latest[column + 1];
  }
};

/// For more pieces than columns. Nothing if they fit in no way.
std::optional<Alignment> align(Pieces pieces, std::string_view separator, std::span<const Form> forms) {
  const std::size_t surplus = pieces.size() - forms.size();
  if (surplus > kMostSurplus) return std::nullopt;
  // A step gives one column its pieces. `before` and `after` are the surplus pieces that are used up by then.
  struct Step {
    std::size_t column;
    std::size_t before;
    std::size_t after;
  };
  std::vector<Step> steps;
  std::vector<bool> is_reached((forms.size() + 1) * (surplus + 1));
  const auto state = [&](std::size_t column, std::size_t used) { return column * (surplus + 1) + used; };
  is_reached[0] = true;
  for (std::size_t column = 0; column < forms.size(); ++column) {
    for (std::size_t before = 0; before <= surplus; ++before) {
      if (!is_reached[state(column, before)]) continue;
      for (std::size_t after = before; after <= (forms[column] < Form::kState ? before : surplus); ++after) {
        if (!fits(forms[column], pieces.subspan(column + before, 1 + after - before), separator, forms.size()))
          continue;
        steps.push_back({column, before, after});
        is_reached[state(column + 1, after)] = true;
      }
    }
  }
  if (!is_reached.back()) return std::nullopt;

  Alignment found{std::vector(forms.size() + 1, pieces.size()), std::vector<std::size_t>(forms.size() + 1)};
  found.latest.back() = pieces.size();
  std::vector<bool> leads_to_end(is_reached.size());
  leads_to_end.back() = true;
  for (const auto& step : std::views::reverse(steps)) {
    if (!leads_to_end[state(step.column + 1, step.after)]) continue;
    leads_to_end[state(step.column, step.before)] = true;
    found.earliest[step.column] = std::min(found.earliest[step.column], step.column + step.before);
    found.latest[step.column] = std::max(found.latest[step.column], step.column + step.before);
  }
  return found;
}

constexpr const char* kLettersOfNames = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

std::string_view separator_of(std::string_view header) {
  const std::size_t begin = std::min(header.find_first_not_of(kLettersOfNames), header.size());
  return header.substr(begin, header.find_first_of(kLettersOfNames, begin) - begin);
}

/// sacct cuts a name to its column's width, with no mark.
std::string_view whole_name(std::string_view name, std::size_t width) {
  for (int column = 0; column < kColumnCount && name.size() == width; ++column) {
    if (const std::string_view known = column_name(static_cast<Column>(column)); known.starts_with(name)) return known;
  }
  return name;
}

}  // namespace

Form form_of(std::string_view column) {
  using enum Form;
  static const std::vector<std::pair<Form, std::vector<std::string_view>>> columns{
      {kId, {"JobID", "JobIDRaw"}},
      {kTime, {"Submit", "Eligible", "Start", "End"}},
      {kNumber,
       {"ElapsedRaw", "TimelimitRaw", "ReqCPUS", "AllocCPUS", "NCPUS", "NNodes", "AllocNodes", "ReqNodes", "ReqMem",
        "UID", "GID", "Priority", "NTasks", "CPUTimeRAW", "MaxRSS"}},
      {kDuration, {"Elapsed", "Timelimit", "Suspended", "CPUTime"}},
      {kState, {"State"}},
      {kResources, {"ReqTRES", "AllocTRES"}},
      {kNodes, {"NodeList"}},
      {kFlags, {"Flags"}},
      {kConstraints, {"Constraints", "ReqGRES", "AllocGRES"}},
      {kCommand, {"SubmitLine"}},
      {kText,
       {"JobName", "Comment", "AdminComment", "SystemComment", "WorkDir", "Extra", "StdIn", "StdOut", "StdErr"}}};
  for (const auto& [form, names] : columns) {
    if (std::ranges::any_of(names, [&](std::string_view name) { return is_word(column, name); })) return form;
  }
  return is_word(column.substr(0, 9), "TRESUsage") ? kResources : kWord;
}

std::string_view column_name(Column column) {
  constexpr std::array<std::string_view, kColumnCount> kNames{
      "JobID",     "JobIDRaw",     "Submit",    "Start",       "End",      "Elapsed",     "ElapsedRaw",
      "Timelimit", "TimelimitRaw", "ReqCPUS",   "AllocCPUS",   "NCPUS",    "ReqTRES",     "AllocTRES",
      "NNodes",    "AllocNodes",   "ReqNodes",  "ReqMem",      "State",    "User",        "UID",
      "JobName",   "Partition",    "QOS",       "Account",     "Eligible", "Constraints", "SubmitLine",
      "ReqGRES",   "AllocGRES",    "Suspended", "Reservation", "NodeList", "Cluster"};
  return kNames[column];
}

Table::Table(std::span<const std::string_view> names, std::string_view separator) : separator_(separator) {
  for (const std::string_view piece : names) {
    const std::string_view name = cell_of(piece).substr(0, cell_of(piece).find('%'));
    for (int index = 0; index < kColumnCount; ++index) {
      const auto column = static_cast<Column>(index);
      if (!is_word(name, column_name(column))) continue;
      if (has(column)) repeated_ = column;
      places_[column] = forms_.size();
    }
    forms_.push_back(form_of(name));
  }
}

std::optional<Table> Table::from_header(std::string_view line) {
  std::vector<std::string_view> names;
  for (const std::string_view separator : std::array<std::string_view, 5>{"|", ",", ";", "\t", separator_of(line)}) {
    if (separator.empty()) continue;
    cut_row(line, separator, names);
    Table table(names, separator);
    // The title row of an SWF log may have JobID and Submit too, but has neither '|' nor these.
    const bool has_run_time = table.has(kElapsed) || table.has(kElapsedRaw) || table.has(kEnd);
    const bool has_job = table.has(kJobId) || table.has(kJobIdRaw) || table.has(kSubmit);
    if (names.size() > 1 && has_job && (separator == "|" || has_run_time)) return table;
  }
  return std::nullopt;
}

std::optional<Table> Table::from_aligned_header(std::string_view line, std::string_view dashes) {
  if (!dashes.starts_with("--") || dashes.find_first_not_of("- ") != std::string_view::npos) return std::nullopt;
  std::vector<std::size_t> starts;
  std::vector<std::string_view> names;
  // The header may have lost the blanks before its first name, so its words count, and not their places.
  const std::vector<std::string_view> words = split_words(line);
  if (words.size() != split_words(dashes).size()) return std::nullopt;
  for (std::size_t begin = 0, end = 0; begin != std::string_view::npos; begin = dashes.find('-', end)) {
    end = std::min(dashes.find(' ', begin), dashes.size());
    starts.push_back(begin);
    names.push_back(whole_name(words[names.size()], end - begin));
  }
  Table table(names, " ");
  table.starts_ = std::move(starts);
  return table.has(table.id_column()) ? std::optional(std::move(table)) : std::nullopt;
}

bool Table::begins_row(std::string_view line) const {
  if (is_aligned()) return true;
  std::size_t begin = 0;
  for (std::size_t place = 0; place < *places_[id_column()]; ++place) {
    begin = line.find(separator_, begin);
    if (begin == std::string_view::npos) return false;
    begin += separator_.size();
  }
  const std::size_t end = line.find(separator_, begin);
  return (begin > 0 || end != std::string_view::npos) && is_job_id(cell_of(line.substr(begin, end - begin)));
}

bool Table::continues(std::string_view row, std::string_view line) const {
  std::vector<std::string_view> pieces;
  cut_row(row, separator_, pieces);
  if (pieces.size() < forms_.size() || (pieces.size() > forms_.size() && !align(pieces, separator_, forms_)))
    return std::ranges::any_of(std::span(forms_).first(std::min(pieces.size(), forms_.size())), is_free_text);
  cut_row(line, separator_, pieces);
  return is_free_text(forms_.back()) && pieces.size() < forms_.size();
}

void Table::read_row(std::string_view line) {
  had_separator_in_text_ = false;
  if (is_aligned()) return cut_aligned(line);
  cut_row(line, separator_, cells_);
  if (cells_.size() > forms_.size()) join_surplus();
  if (cells_.size() < forms_.size()) {
    throw BadLine("the line is cut short: {} cells for {} columns; complete it", cells_.size(), forms_.size());
  }
}

void Table::cut_aligned(std::string_view line) {
  cells_.clear();
  for (std::size_t place = 0; place < starts_.size(); ++place) {
    const std::size_t begin = std::min(starts_[place], line.size());
    if (begin > 0 && begin < line.size() && line[begin - 1] != ' ')
      throw BadLine("the cells do not stand under the header's dashes; export again with --parsable2");
    cells_.push_back(line.substr(begin, place + 1 < starts_.size() ? starts_[place + 1] - begin : line.size()));
  }
}

void Table::join_surplus() {
  const auto found = align(cells_, separator_, forms_);
  const auto is_uncertain = [&](std::optional<std::size_t> place) { return place && !found->is_certain(*place); };
  if (!found || std::ranges::any_of(places_, is_uncertain)) {
    throw BadLine(
        "{} cells for {} columns, and it is ambiguous which of them holds a {}; export with a --delimiter that no text "
        "has",
        cells_.size(), forms_.size(), quote(separator_));
  }
  for (std::size_t place = 0; place < forms_.size(); ++place) {
    const std::size_t first = found->earliest[place];
    const std::size_t last = found->earliest[place + 1] - 1;
    had_separator_in_text_ = had_separator_in_text_ || (last > first && is_free_text(forms_[place]));
    cells_[place] = {cells_[first].begin(), cells_[last].end()};
  }
  cells_.resize(forms_.size());
}

}  // namespace egret::sacct
