#include "sim/text/series_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <fstream>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/text/cells.hpp"
#include "sim/text/slurm_values.hpp"
#include "sim/text/table_rows.hpp"

namespace egret {
namespace {

constexpr std::size_t kMostSeriesRows = 10'000'000;
constexpr std::size_t kMostLinesAboveRows = 20;
constexpr double kLargestValue = 1e12;

/// Also "31.12.2024 23:00", and the first of two with a dash between them.
std::optional<Seconds> parse_date(std::string_view cell) {
  std::string text(cell.substr(0, cell.find(" - ")));
  if (text.size() >= 10 && text[2] == '.' && text[5] == '.')
    text = fmt::format("{}-{}-{}{}", text.substr(6, 4), text.substr(3, 2), text.substr(0, 2), text.substr(10));
  return parse_number(text) ? std::nullopt : sacct::parse_time_or_date(text);
}

bool is_missing(std::string_view cell) {
  return cell == "-" || is_word(cell, "n/e") || is_word(cell, "null") || sacct::is_unset(cell);
}

class SeriesReader {
 public:
  SeriesReader(TextInput& input, const SeriesFile::Column& column) : input_(input), column_(column) {}

  SeriesFile read(std::vector<std::string>& notices) {
    std::string above;
    while (const auto line = input_.next_line()) {
      if (is_empty_row(*line) || trimmed(*line).starts_with('#')) continue;
      const std::string row = row_from(*line);
      if (row == above) continue;
      if (separator_ != 0 || find_columns(row, above)) {
        add_row(row);
      } else if (above = row; input_.line_number() > kMostLinesAboveRows) {
        break;
      }
    }
    if (file_.steps.empty()) {
      throw InputError("{}: no row has a time and a value; write them like 2024-03-04T10:00,250 or 3600,250",
                       input_.name());
    }
    if (is_column_guessed_)
      notices.push_back(
          fmt::format("{}: the values are taken from the column {}", input_.name(), quote(file_.heading)));
    if (gaps_ > 0)
      notices.push_back(
          fmt::format("{}: where a value is missing (rows: {}), the one before holds", input_.name(), gaps_));
    put_in_order();
    if (looks_like_days()) {
      notices.push_back(
          fmt::format("{}: its times are read as seconds, but look like a spreadsheet's numbers for dates; if so, "
                      "save them like 2024-03-04T10:00",
                      input_.name()));
    }
    return std::move(file_);
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw InputError("{}:{}: {}", input_.name(), input_.line_number(), problem);
  }

  /// With the lines over which a quoted cell runs. A heading may do so, before the separator is known.
  std::string row_from(std::string_view line) {
    std::string row(line);
    for (const char& separator : kSeparators) {
      if (std::ranges::count(row, '"') % 2 == 1) complete_row(input_, row, {&separator, 1}, cells_);
    }
    return row;
  }

  /// A comma that does not part the cells is a decimal one.
  std::optional<double> number_in(std::string_view cell) const {
    std::string text(cell);
    if (separator_ == ';') std::ranges::replace(text, ',', '.');
    return parse_number(text);
  }

  /// False if the line is no row of times and values.
  bool find_columns(std::string_view line, const std::string& above) {
    std::string separators(kSeparators);
    std::erase_if(separators, [&](char one) { return line.find(one) == line.npos; });
    if (separators.empty()) return false;
    const auto of_both = separators.find_first_of(above);  // The others stand inside a cell.
    const char separator = separators[of_both == line.npos ? 0 : of_both];
    split_cells(line, separator, cells_);
    std::vector<std::string_view> headings = split_cells(above, separator);
    if (headings.size() != cells_.size()) headings.assign(cells_.size(), "");

    time_ = std::ranges::find_if(cells_, [](std::string_view cell) { return parse_date(cell).has_value(); }) -
            cells_.begin();
    file_.has_dates = time_ < cells_.size();
    if (!file_.has_dates) {
      const auto named = std::ranges::find_if(headings, [](auto heading) { return boost::icontains(heading, "time"); });
      time_ = named == headings.end() ? 0 : named - headings.begin();
      if (!parse_number(cells_[time_])) return false;
    }
    separator_ = separator;
    if (headings[time_].find("CET") != std::string_view::npos) fail("its times are local ones; export them in UTC");
    value_ = choose_value(headings);
    file_.heading = boost::to_lower_copy(std::string(headings[value_]));
    width_ = cells_.size();
    return true;
  }

  std::size_t choose_value(const std::vector<std::string_view>& headings) {
    if (column_.name) {
      const auto named =
          std::ranges::find_if(headings, [&](std::string_view one) { return is_word(one, *column_.name); });
      if (named == headings.end())
        fail(column_.parameter + ": " + unknown_name("column", *column_.name, {headings.begin(), headings.end()}));
      return named - headings.begin();
    }
    if (cells_.size() == 2) return 1 - time_;
    std::vector<std::size_t> others;
    std::vector<std::size_t> fitting;
    for (std::size_t place = 0; place < cells_.size(); ++place) {
      const auto is_in_heading = [&](const std::string& word) { return boost::icontains(headings[place], word); };
      if (place != time_) (std::ranges::any_of(column_.words, is_in_heading) ? fitting : others).push_back(place);
    }
    if (fitting.size() == 1) return fitting[0];
    // A gap in the first row must not hand the choice to another column.
    std::vector<std::size_t>& choices = fitting.empty() ? others : fitting;
    std::erase_if(choices, [&](std::size_t place) {
      return !number_in(cells_[place]) && (headings[place].empty() || !is_missing(cells_[place]));
    });
    is_column_guessed_ = fitting.empty();
    if (choices.size() == 1) return choices[0];
    std::vector<std::string> names(choices.size());
    std::ranges::transform(choices, names.begin(), [&](std::size_t place) { return quote(headings[place]); });
    fail(fmt::format("it is not clear which column has the values{}{}; {}", names.empty() ? "" : ", of ",
                     fmt::join(names, ", "),
                     column_.parameter.empty() ? "keep one" : "name it in " + column_.parameter));
  }

  void add_row(std::string_view line) {
    split_cells(line, separator_, cells_);
    if (cells_.size() != width_) fail(fmt::format("{} cells, where the first row has {}", cells_.size(), width_));
    const auto time = file_.has_dates ? parse_date(cells_[time_]) : parse_number(cells_[time_]);
    if (!time || std::abs(*time) > kLargestValue)
      fail(quote(cells_[time_]) + " is no time like the first row's; correct it");
    const std::string_view cell = cells_[value_];
    const auto value = number_in(cell);
    if (!value && is_missing(cell)) return void(++gaps_);
    if (!value || std::abs(*value) > kLargestValue) {
      const bool has_choice = width_ > 2 && !column_.parameter.empty();
      fail(quote(cell) + " is no number up to 1e12; correct it" +
           (has_choice ? ", or name another column in " + column_.parameter : ""));
    }
    if (file_.steps.size() == kMostSeriesRows) fail(fmt::format("more than the limit of {} rows", kMostSeriesRows));
    file_.steps.push_back({*time, *value});
  }

  void put_in_order() {
    std::ranges::stable_sort(file_.steps, {}, &Series::Step::time);
    const auto twice = std::ranges::adjacent_find(file_.steps, {}, &Series::Step::time);
    if (twice == file_.steps.end()) return;
    throw InputError("{}: the time {} stands twice; keep one region, and give times in UTC", input_.name(),
                     file_.has_dates ? sacct::time_text(twice->time) : fmt::to_string(twice->time));
  }

  /// A spreadsheet counts days from 1900.
  bool looks_like_days() const {
    constexpr double kYear1970 = 25'569;
    constexpr double kYear2100 = 73'051;
    const std::vector<Series::Step>& steps = file_.steps;
    return !file_.has_dates && steps.size() > 1 && steps.front().time >= kYear1970 && steps.back().time < kYear2100 &&
           steps[1].time - steps[0].time <= 1;
  }

  static constexpr std::string_view kSeparators = ";\t,";

  TextInput& input_;
  const SeriesFile::Column& column_;
  SeriesFile file_;
  std::vector<std::string_view> cells_;
  char separator_ = 0;  ///< 0 until the first row.
  std::size_t time_ = 0;
  std::size_t value_ = 0;
  std::size_t width_ = 0;
  bool is_column_guessed_ = false;
  std::int64_t gaps_ = 0;
};

}  // namespace

SeriesFile SeriesFile::read(const std::string& file, const Column& column, std::vector<std::string>& notices) {
  std::ifstream bytes = open_input(file);
  TextInput input(bytes, file);
  return read(input, column, notices);
}

SeriesFile SeriesFile::read(TextInput& input, const Column& column, std::vector<std::string>& notices) {
  return SeriesReader(input, column).read(notices);
}

}  // namespace egret
