#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <memory>
#include <memory_resource>
#include <variant>

#include "sim/text/table_rows.hpp"
#include "sim/workload/accounting/accounting.hpp"
#include "sim/workload/formats.hpp"
#include "sim/workload/sacct/table.hpp"

namespace egret {
namespace sacct {
namespace {

constexpr int kMostLinesInRow = 1000;

const Parameter<std::string> kDelimiter(
    {.name = "workload.delimiter",
     .help = "What separates the cells of a table without a header. Unset: a bar, tab, semicolon or comma.",
     .used_by = "with workload.columns"});

std::optional<Table> table_of(std::string_view line, std::string_view next_line) {
  auto aligned = Table::from_aligned_header(line, next_line);
  return aligned ? aligned : Table::from_header(line);
}

/// Hands records to a log in their order, on a second thread, while the reader parses the next ones. The reader leaves
/// the log alone until finish().
class RecordBatches {
 public:
  explicit RecordBatches(AccountingLog& log) : log_(log) {}

  /// `parse` makes a record, or nothing, of a copy of the row that lives long enough. It may throw a BadLine.
  template <class Parse>
  void add(std::uint32_t line, std::string_view row, Parse parse) {
    char* const copy = static_cast<char*>(open_->text.allocate(row.size(), 1));
    try {
      if (auto record = parse(std::string_view(copy, row.copy(copy, row.size()))))
        open_->rows.emplace_back(line, *std::move(record));
    } catch (const BadLine& problem) {
      open_->rows.emplace_back(line, problem);
    }
    if (open_->rows.size() == kRowsInBatch) hand_over(std::launch::async);
  }

  void finish() {
    hand_over(std::launch::deferred);
    adding_.get();
  }

 private:
  static constexpr std::size_t kRowsInBatch = 4096;
  struct Batch {
    std::pmr::monotonic_buffer_resource text;
    std::vector<std::pair<std::uint32_t, std::variant<AccountingRecord, BadLine>>> rows;
  };

  void hand_over(std::launch how) {
    if (adding_.valid()) adding_.get();
    std::swap(open_, closed_);
    open_->rows.clear();
    open_->text.release();
    adding_ = std::async(how, [this] {
      for (const auto& row : closed_->rows) {
        log_.builder().read_record(row.first, [&] {
          if (const auto* problem = std::get_if<BadLine>(&row.second)) throw *problem;
          log_.add(std::get<AccountingRecord>(row.second));
        });
      }
    });
  }

  AccountingLog& log_;
  std::unique_ptr<Batch> open_ = std::make_unique<Batch>();
  std::unique_ptr<Batch> closed_ = std::make_unique<Batch>();
  std::future<void> adding_;  ///< Last, so that its thread has ended before the batches go.
};

class Reader {
 public:
  Reader(TextInput& input, const Settings& settings, std::string_view cluster)
      : input_(input), settings_(settings), log_(input.name(), "sacct", settings, cluster) {}

  Workload read() {
    find_columns();
    while (const auto line = input_.next_line()) read_line(*line);
    end_row();
    batches_.finish();
    const Workload& so_far = log_.builder().so_far();
    if (steps_ > 0 && so_far.jobs.empty() && so_far.skipped.empty()) {
      throw InputError("{}: every id has a dot, which marks a job step; write jobs' ids as 7, not 7.0", input_.name());
    }
    if (steps_ > 0)
      log_.builder().add_notice(fmt::format("rows left out because they are job steps, not jobs: {}", steps_));
    for (const auto& [what, rows] : oddities_)
      log_.builder().add_notice(fmt::format("{}: {} (first on line {})", what, rows.count, rows.first_line));
    if (!table_.has(kEligible) && table_.has(kStart)) {
      log_.builder().add_notice(
          "there is no Eligible column, so time that a job spent held or behind a dependency counts as waiting");
    }
    return log_.finish();
  }

 private:
  struct Rows {
    std::uint32_t first_line;
    std::int64_t count = 0;
  };

  void find_columns() {
    const std::vector<std::string_view> lines = first_lines(input_.peek(), TableRows::kMostLinesAboveHeader + 1);
    for (std::size_t index = 0; index + 1 < lines.size(); ++index) {
      if (!table_of(lines[index], lines[index + 1])) continue;
      for (; index > 0; --index) input_.next_line();
      read_header(*input_.next_line());
      return;
    }
    const auto columns = settings_.find(kSacctColumns);
    if (!columns) {
      throw InputError(
          "{}:1: this looks like sacct's output, but has no header; name its columns, as in --set "
          "{}=JobID,User,Submit,..., or run sacct without --noheader",
          input_.name(), kSacctColumns.name());
    }
    std::vector<std::string_view> names;
    cut_row(*columns, ",", names);
    const std::string delimiter = choose_delimiter(lines, names.size());
    std::vector<std::string_view> cells;
    cut_row(lines.front(), delimiter, cells);
    if (cells.size() == names.size() + 1 && cells.back().empty()) names.emplace_back();  // sacct -p ends a row so.
    use(Table(names, delimiter), kSacctColumns.name());
  }

  std::string choose_delimiter(std::span<const std::string_view> lines, std::size_t columns) const {
    if (const auto given = settings_.find(kDelimiter); given && !given->empty()) return *given;
    std::vector<std::string_view> pieces;
    for (const char* delimiter : {"|", "\t", ";", ","}) {
      for (const std::string_view line : lines) {
        cut_row(line, delimiter, pieces);
        if (2 * pieces.size() > columns && pieces.size() > 1) return delimiter;
      }
    }
    throw InputError("{}:1: no bar, tab, semicolon or comma parts the lines into the {} cells of {}; set {}",
                     input_.name(), columns, kSacctColumns.name(), kDelimiter.name());
  }

  /// Exports that were joined have a header each.
  bool read_header(std::string_view line) {
    auto table = table_of(line, first_lines(input_.peek(), 1).front());
    if (!table) return false;
    end_row();
    use(std::move(*table), fmt::format("{}:{}", input_.name(), input_.line_number()));
    if (table_.is_aligned()) input_.next_line();
    return true;
  }

  void use(Table table, const std::string& place) {
    table_ = std::move(table);
    if (const auto column = table_.repeated_column())
      throw InputError("{}: the column {} stands twice; keep one", place, column_name(*column));
    std::vector<std::string_view> missing;
    const auto require = [&](std::initializer_list<Column> one_of) {
      if (std::ranges::none_of(one_of, [&](Column column) { return table_.has(column); }))
        missing.push_back(column_name(*one_of.begin()));
    };
    require({kJobId, kJobIdRaw});
    require({kSubmit});
    if (!table_.has(kStart) || !table_.has(kEnd)) require({kElapsedRaw, kElapsed});
    require({kAllocCpus, kNCpus, kReqCpus, kAllocTres, kReqTres});
    if (missing.size() == 1)
      throw InputError("{}: the column {} is missing; add it to sacct's --format", place, missing[0]);
    if (missing.size() > 1)
      throw InputError("{}: the columns {} are missing; add them to sacct's --format", place,
                       fmt::join(missing, " and "));
  }

  /// A row is read once the next begins, since a free text may run over several lines.
  void read_line(std::string_view line) {
    if (is_empty_row(line) || (line.starts_with('#') && line.find('|') == std::string_view::npos && !is_open(line)))
      return;
    if (table_.is_aligned() || !table_.begins_row(line)) {
      if (read_header(line)) return;
      if (is_open(line)) {
        if (lines_in_row_++ == 1) note("rows in which a free text runs over several lines");
        row_.append("\n").append(line);
        return;
      }
    }
    end_row();
    row_ = line;
    row_line_ = input_.line_number();
    lines_in_row_ = 1;
  }

  bool is_open(std::string_view line) const {
    return !row_.empty() && !table_.is_aligned() && lines_in_row_ < kMostLinesInRow &&
           row_.size() + line.size() < TextInput::kMaxLineBytes && table_.continues(row_, line);
  }

  void end_row() {
    if (!row_.empty()) batches_.add(row_line_, row_, [this](std::string_view row) { return read_row(row); });
    row_.clear();
  }

  std::optional<AccountingRecord> read_row(std::string_view row) {
    table_.read_row(row);
    const std::string_view id = table_[table_.id_column()];
    if (id.empty() || !is_digit(id.front()))
      throw BadLine("{} is not a job id; correct it or delete the row", quote(id));
    if (id.find('.') != std::string_view::npos) {
      ++steps_;
      return std::nullopt;
    }
    if (table_.is_aligned()) check_widths();
    AccountingRecord record = to_record(table_, row_line_);
    if (table_.had_separator_in_text()) note("rows in which a free text is taken to hold the separator");
    return record;
  }

  /// Aligned output ends a value that is too long with a plus sign.
  void check_widths() {
    for (int index = 0; index < kColumnCount; ++index) {
      const auto column = static_cast<Column>(index);
      if (!table_[column].ends_with('+') || column == kState || column == kNodeList) continue;
      const Form form = form_of(column_name(column));
      if (form != Form::kWord && !is_free_text(form)) {
        throw BadLine("{0}: {1} is cut short; export with --parsable2, or widen the column as in {0}%60",
                      column_name(column), quote(table_[column]));
      }
      note(fmt::format("{} is cut short by the column's width, which --parsable2 avoids", column_name(column)));
    }
  }

  void note(const std::string& oddity) { ++oddities_.try_emplace(oddity, Rows{row_line_}).first->second.count; }

  TextInput& input_;
  const Settings& settings_;
  AccountingLog log_;
  RecordBatches batches_{log_};
  Table table_;
  std::string row_;
  std::uint32_t row_line_ = 0;
  int lines_in_row_ = 0;
  std::int64_t steps_ = 0;
  std::map<std::string, Rows> oddities_;
};

}  // namespace
}  // namespace sacct

bool looks_like_sacct(std::string_view start) {
  constexpr int kFewestBarsInRow = 3;
  const std::vector<std::string_view> lines = first_lines(start, TableRows::kMostLinesAboveHeader + 1);
  bool has_titles = false;
  for (std::size_t index = 0; index + 1 < lines.size(); ++index) {
    const std::string_view line = trimmed(lines[index]);
    if (line.starts_with(';') || line.starts_with("\";")) return false;
    if (sacct::table_of(lines[index], lines[index + 1])) return true;
    if (std::ranges::count(line, '|') < kFewestBarsInRow || line.find('|') > line.find_first_of(" \t")) continue;
    has_titles = has_titles || line.find_first_of("0123456789") == std::string_view::npos;
    if (!has_titles) return true;
  }
  return false;
}

Workload read_sacct(TextInput& input, const Settings& settings, std::string_view cluster) {
  return sacct::Reader(input, settings, cluster).read();
}

}  // namespace egret
