#include "sim/workload/accounting/accounting.hpp"
#include "sim/workload/sacct/table.hpp"
#include "sim/workload/table/mapping.hpp"

namespace egret {
namespace {

TableRows::Header header_of(const TextInput& input, const Mapping& mapping) {
  auto header = TableRows::find_header(input.peek(), mapping.delimiter, mapping.sources[Mapping::kSubmit]->column);
  if (!header) header = TableRows::find_header(input.peek(), mapping.delimiter);
  if (header) return *header;
  throw InputError("{}: none of the first {} lines is a header with the column {}; check the mapping and its delimiter",
                   input.name(), TableRows::kMostLinesAboveHeader, quote(mapping.sources[Mapping::kSubmit]->column));
}

std::string spelling_of(Mapping::Kind kind, const Mapping::Source& source) {
  if (source.unit) return "a number, at least 0, with no thousands separator and with the mapping's \"decimal\"";
  if (!source.format.empty()) return source.format;
  if (kind == Mapping::Kind::kInstant) return R"(2024-03-01 08:30:00, or give the mapping a "format" or a "unit")";
  return fmt::format(R"({}, or give the mapping a "unit")", kind == Mapping::Kind::kSize ? "4000M" : "[DAYS-]HH:MM:SS");
}

class MappedReader {
  using Field = Mapping::Field;
  using enum Mapping::Field;

 public:
  MappedReader(TextInput& input, const Mapping& mapping, const Settings& settings, std::string_view cluster)
      : mapping_(mapping), rows_(input, header_of(input, mapping)), log_(input.name(), "table", settings, cluster) {
    const std::vector<std::string>& names = rows_.names();
    for (int field = 0; field < kFieldCount; ++field) {
      const auto& source = mapping.sources[field];
      if (!source) continue;
      const bool is_exact = std::ranges::count(names, source->column) > 0;
      const auto matches = [&](const std::string& name) {
        return is_exact ? name == source->column : is_word(name, source->column);
      };
      const auto found = std::ranges::count_if(names, matches);
      if (found == 0)
        throw InputError("{}:{}: {}", input.name(), input.line_number(), unknown_name("column", source->column, names));
      if (found > 1)
        throw InputError("{}:{}: the column {} stands twice; keep one", input.name(), input.line_number(),
                         quote(source->column));
      places_[field] = std::ranges::find_if(names, matches) - names.begin();
      spellings_[field] = spelling_of(Mapping::kind_of(Field(field)), *source);
    }
  }

  Workload read() {
    while (rows_.next()) log_.builder().read_record(rows_.line(), [this] { read_row(); });
    return log_.finish();
  }

 private:
  bool has(Field field) const { return mapping_.sources[field].has_value(); }

  std::string_view text(Field field) const {
    const std::string_view cell = has(field) ? rows_[places_[field]] : std::string_view();
    return is_null_cell(cell) ? std::string_view() : cell;
  }

  /// With a decimal point. Empty for -1, which stands for unknown.
  std::string_view figure(Field field) {
    const std::string_view cell = text(field);
    if (cell == "-1" || cell == "-1.0") return {};
    const bool is_ambiguous = mapping_.has_decimal_comma
                                  ? cell.find('.') != std::string_view::npos && parse_number(cell)
                                  : Mapping::kind_of(field) == Mapping::Kind::kCount && may_be_thousands(cell);
    if (is_ambiguous)
      throw BadLine("{}: {} may have a thousands separator; write it without", column(field), quote(cell));
    if (!mapping_.has_decimal_comma) return cell;
    std::ranges::replace(figure_ = cell, ',', '.');
    return figure_;
  }

  std::string_view column(Field field) const {
    return has(field) ? mapping_.sources[field]->column : std::string_view();
  }

  std::optional<double> measure(Field field) {
    const auto parse = [&](std::string_view cell) {
      return parse_mapped(cell, Mapping::kind_of(field), *mapping_.sources[field]);
    };
    return field_value(column(field), figure(field), parse, spellings_[field]);
  }

  /// For the whole job.
  std::optional<int> count(Field field) {
    const auto own = field_count(column(field), figure(field));
    if (!own || mapping_.sources[field]->per != sacct::Memory::Per::kNode) return own;
    const double total = 1.0 * *own * field_count(column(kNodes), figure(kNodes)).value_or(1);
    if (total > kMaxJobCores)
      throw BadLine("{}: over all nodes this is above the limit of 1e8; correct it", column(field));
    return static_cast<int>(total);
  }

  void read_row() {
    rows_.check_width();
    const std::string row_number = has(kId) ? "" : std::to_string(++rows_read_);
    AccountingRecord record{.id = has(kId) ? text(kId) : row_number,
                            .line = rows_.line(),
                            .fate = fate_of(text(kState)),
                            .submit = measure(kSubmit),
                            .eligible = measure(kEligible),
                            .start = measure(kStart),
                            .end = measure(kEnd),
                            .run_time = measure(kRunTime),
                            .limit = measure(kLimit),
                            .requested = sacct::read_resources(column(kResources), text(kResources)),
                            .allocated = {.cores = count(kCores), .nodes = count(kNodes)},
                            .cluster = text(kCluster),
                            .user = text(kUser),
                            .name = text(kName),
                            .partition = text(kPartition),
                            .account = text(kAccount),
                            .qos = text(kQos),
                            .reservation = text(kReservation),
                            .constraints = text(kConstraints)};
    if (record.id.empty()) throw BadLine("{}: the job has no id; give it one, or delete the row", column(kId));
    if (const auto wait = measure(kWait); wait && !has(kStart)) record.wait = wait;
    record.has_local_dates = !mapping_.sources[kSubmit]->unit && sacct::is_local_date(text(kSubmit));
    record.is_unlimited = is_word(text(kLimit), "UNLIMITED");
    if (has(kStart) && !record.start) record.fate = Fate::kNeverStarted;
    if (const auto cores = count(kRequestedCores)) record.requested.cores = cores;
    if (const auto gpus = count(kGpus)) record.allocated.gpus = AccountingRecord::Gpus{*gpus};
    if (const auto bytes = measure(kMemory); bytes > 0)
      record.allocated.memory = {*bytes, mapping_.sources[kMemory]->per};
    if (!has(kCores) && !has(kRequestedCores) && !has(kResources) && has(kGpus)) {  // A core drives each GPU.
      record.allocated.cores = std::max({count(kGpus).value_or(1), record.allocated.nodes.value_or(1)});
    } else if (!has(kCores) && !has(kRequestedCores) && !has(kResources)) {
      record.allocated.cores = record.allocated.nodes;
      record.exclusive = true;
    }
    log_.add(record);
  }

  const Mapping& mapping_;
  TableRows rows_;
  AccountingLog log_;
  std::array<std::size_t, kFieldCount> places_{};
  std::array<std::string, kFieldCount> spellings_;
  std::string figure_;
  std::int64_t rows_read_ = 0;
};

}  // namespace

Workload read_mapped_table(TextInput& input, const Mapping& mapping, const Settings& settings,
                           std::string_view cluster) {
  return MappedReader(input, mapping, settings, cluster).read();
}

}  // namespace egret
