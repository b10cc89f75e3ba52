#include "sim/workload/sacct_table.hpp"

#include "sim/workload/builder.hpp"

namespace egret::sacct {
namespace {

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
  for (std::size_t begin = 0, end = 0; begin != std::string_view::npos; begin = dashes.find('-', end)) {
    end = std::min(dashes.find(' ', begin), dashes.size());
    starts.push_back(begin);
    names.push_back(whole_name(trimmed(line.substr(std::min(begin, line.size()), end - begin)), end - begin));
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
