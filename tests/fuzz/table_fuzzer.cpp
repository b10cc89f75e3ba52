#include "sim/text/series_file.hpp"
#include "sim/workload/formats.hpp"
#include "sim/workload/table/mapping.hpp"
#include "tests/fuzz/fuzz_support.hpp"

namespace egret {
namespace {

std::string proposal_for(std::string_view table) {
  std::istringstream bytes{std::string(table)};
  TextInput input(bytes, "input");
  other_kind_of_text(input.peek());
  looks_like_swf(input.peek());
  has_row_of_numbers(input.peek());
  const auto header = TableRows::find_header(input.peek());
  return header ? propose_mapping(input, *header) : "";
}

}  // namespace
}  // namespace egret

/// The input is a mapping, a form feed and a table. Without a form feed, the table is read by its proposed mapping.
/// It is also read as a series.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  const std::size_t table = text.find('\f') + 1;
  try {
    std::istringstream bytes(text);
    egret::TextInput input(bytes, "input");
    std::vector<std::string> notices;
    egret::Series(egret::SeriesFile::read(input, {.name = {}, .words = {"a"}}, notices).steps).integral(0, 1);
  } catch (const egret::InputError&) {  // NOLINT(bugprone-empty-catch): most inputs are no series.
  }
  egret::Settings settings;
  if (size % 2 == 0) settings.assign("workload.skip_bad_lines=true");
  egret::fuzz_log_reader(data + table, size - table, [&](egret::TextInput& input) {
    const auto mapping =
        egret::parse_json(table > 0 ? text.substr(0, table - 1) : egret::proposal_for(text), "mapping");
    return egret::read_mapped_table(input, egret::read_mapping(mapping), settings);
  });
  return 0;
}
