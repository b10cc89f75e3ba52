#include "sim/workload/sacct_table.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "sim/workload/builder.hpp"
#include "sim/workload/cells.hpp"

namespace egret::sacct {

std::string_view column_name(Column column) {
  constexpr std::array<std::string_view, kColumnCount> kNames{
      "JobID",     "JobIDRaw",     "Submit",   "Start",     "End",      "Elapsed",     "ElapsedRaw",
      "Timelimit", "TimelimitRaw", "ReqCPUS",  "AllocCPUS", "NCPUS",    "ReqTRES",     "AllocTRES",
      "NNodes",    "AllocNodes",   "ReqNodes", "ReqMem",    "State",    "User",        "UID",
      "JobName",   "Partition",    "QOS",      "Account",   "Eligible", "Constraints", "SubmitLine"};
  return kNames[column];
}

std::optional<Table> Table::from_header(std::string_view line) {
  std::vector<std::string_view> names;
  for (const char separator : {'|', ',', ';', '\t'}) {
    split_cells(line, separator, names);
    Table table;
    table.separator_ = separator;
    table.width_ = names.size();
    for (std::size_t place = 0; place < names.size(); ++place) {
      for (int index = 0; index < kColumnCount; ++index) {
        const auto column = static_cast<Column>(index);
        if (names[place].size() != column_name(column).size() || !boost::iequals(names[place], column_name(column)))
          continue;
        if (table.has(column)) table.repeated_ = column;
        table.places_[column] = place;
      }
    }
    // The title row of an SWF log may have JobID and Submit too, but has neither '|' nor these.
    const bool has_run_time = table.has(kElapsed) || table.has(kElapsedRaw) || table.has(kEnd);
    const bool has_job = table.has(kJobId) || table.has(kJobIdRaw) || table.has(kSubmit);
    if (names.size() > 1 && has_job && (separator == '|' || has_run_time)) return table;
  }
  return std::nullopt;
}

void Table::read_row(std::string_view line) {
  split_cells(line, separator_, cells_);
  if (cells_.size() > width_) {
    throw BadLine("{} cells under a header of {}, so a job's name or another text holds a {}; replace that character",
                  cells_.size(), width_, quote({&separator_, 1}));
  }
  if (cells_.size() < width_) {
    throw BadLine("the line is cut short: {} cells under a header of {}; complete it", cells_.size(), width_);
  }
}

}  // namespace egret::sacct
