#include "sim/workload/table/mapping.hpp"

#include <ctime>
#include <vector>

#include "models/core/containers.hpp"
#include "sim/text/cells.hpp"
#include "sim/workload/builder.hpp"

namespace egret {
namespace {

using Units = std::vector<std::pair<std::string, double>>;

const Units& units_of(Mapping::Kind kind) {
  static const Units times{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  static const Units sizes{{"B", 1},    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
                           {"kB", 1e3}, {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12}};
  return kind == Mapping::Kind::kSize ? sizes : times;
}

Mapping::Source read_source(const JsonField& entry, Mapping::Field field) {
  using enum Mapping::Kind;
  if (entry.is_text()) return {entry.text()};
  const Mapping::Kind kind = Mapping::kind_of(field);
  std::vector<std::string> keys{"column", "note"};
  if (kind != kText && kind != kCount) keys.emplace_back("unit");
  if (kind == kInstant) keys.emplace_back("format");
  if (field == Mapping::kMemory || field == Mapping::kGpus || field == Mapping::kCores) keys.emplace_back("per");
  entry.allow_keys(keys);

  Mapping::Source source{entry.at("column").text()};
  if (const auto unit = entry.find("unit")) source.unit = units_of(kind)[unit->choice(keys_of(units_of(kind)))].second;
  if (const auto format = entry.find("format")) {
    if (source.unit) entry.fail("give a unit for numbers or a format for dates, not both");
    source.format = format->text();
  }
  if (const auto per = entry.find("per")) {
    source.per = static_cast<sacct::Memory::Per>(per->choice(field == Mapping::kMemory
                                                                 ? std::vector<std::string>{"job", "node", "core"}
                                                                 : std::vector<std::string>{"job", "node"}));
  }
  return source;
}

std::optional<Seconds> parse_formatted(std::string_view text, const std::string& format) {
  const std::string terminated(text);
  std::tm fields{};
  fields.tm_year = 70;
  fields.tm_mday = 1;
  const char* const rest = strptime(terminated.c_str(), format.c_str(), &fields);
  if (rest == nullptr) return std::nullopt;
  const auto fraction = *rest == '.' ? parse_number(rest) : *rest == '\0' ? std::optional(0.0) : std::nullopt;
  const std::tm as_written = fields;
  const auto time = static_cast<Seconds>(timegm(&fields) - as_written.tm_gmtoff);
  return fraction && fields.tm_mday == as_written.tm_mday ? std::optional(time + *fraction) : std::nullopt;
}

/// Also "6 days 14:47:17" and "1 day, 0:00:05", as pandas and Python print it. "10:30" could be two things.
std::optional<Seconds> parse_clock(std::string_view text) {
  const std::size_t days = text.find(" day");
  if (days == std::string_view::npos)
    return std::ranges::count(text, ':') == 2 ? sacct::parse_duration(text) : std::nullopt;
  const std::size_t clock = text.find_first_of("0123456789", days);
  return sacct::parse_duration(
      fmt::format("{}-{}", text.substr(0, days), clock == std::string_view::npos ? "0" : text.substr(clock)));
}

std::optional<double> parse_spelled(std::string_view text, Mapping::Kind kind, const std::string& format) {
  if (kind == Mapping::Kind::kInstant && !format.empty()) return parse_formatted(text, format);
  if (parse_number(text)) return std::nullopt;
  if (kind == Mapping::Kind::kInstant) return sacct::parse_time_or_date(text);
  if (kind == Mapping::Kind::kDuration) return parse_clock(text);
  const auto memory = sacct::parse_memory(text);
  return memory && memory->per == sacct::Memory::Per::kJob ? std::optional(memory->bytes) : std::nullopt;
}

}  // namespace

Mapping::Kind Mapping::kind_of(Field field) {
  if (field == kId || field > kMemory) return Kind::kText;
  if (field <= kEnd) return Kind::kInstant;
  if (field <= kLimit) return Kind::kDuration;
  return field == kMemory ? Kind::kSize : Kind::kCount;
}

Mapping read_mapping(const JsonField& root) {
  root.expect_format(Mapping::kFormatVersion);
  root.allow_keys({"format_version", "description", "delimiter", "decimal", "columns", "unused"});
  Mapping mapping;
  if (const auto delimiter = root.find("delimiter")) mapping.delimiter = delimiter->text();
  if (const auto decimal = root.find("decimal")) mapping.has_decimal_comma = decimal->choice({".", ","}) == 1;

  const std::vector<std::string> names(Mapping::kNames.begin(), Mapping::kNames.end());
  const JsonField columns = root.at("columns");
  columns.allow_keys(names);
  for (int field = 0; field < Mapping::kFieldCount; ++field) {
    if (const auto entry = columns.find(names[field]))
      mapping.sources[field] = read_source(*entry, Mapping::Field(field));
  }
  const auto has = [&](Mapping::Field field) { return mapping.sources[field].has_value(); };
  if (!has(Mapping::kSubmit)) columns.fail("'submit' is missing; name the column of submission times");
  if (!has(Mapping::kRunTime) && !(has(Mapping::kEnd) && (has(Mapping::kStart) || has(Mapping::kWait))))
    columns.fail("'run_time' is missing; name its column, or those of 'start' and 'end'");
  if (!has(Mapping::kCores) && !has(Mapping::kRequestedCores) && !has(Mapping::kResources) && !has(Mapping::kNodes) &&
      !has(Mapping::kGpus))
    columns.fail(
        "'cores' is missing; name its column, that of 'nodes' for jobs that take whole nodes, or that of 'gpus'");
  for (const Mapping::Field field : {Mapping::kCores, Mapping::kGpus, Mapping::kMemory}) {
    if (has(field) && mapping.sources[field]->per == sacct::Memory::Per::kNode && !has(Mapping::kNodes))
      columns.at(names[field]).fail("this is per node, so name the column of 'nodes' too");
  }
  return mapping;
}

std::optional<double> parse_mapped(std::string_view text, Mapping::Kind kind, const Mapping::Source& source) {
  auto value = source.unit ? parse_number(text) : parse_spelled(text, kind, source.format);
  // Dividing keeps whole seconds whole.
  if (value && source.unit) value = *source.unit < 1 ? *value / std::round(1 / *source.unit) : *value * *source.unit;
  return value >= 0 && value <= (kind == Mapping::Kind::kSize ? kMaxJobBytes : kMaxLogSeconds) ? value : std::nullopt;
}

}  // namespace egret
