#include "sim/workload/dates.hpp"

#include "models/core/error.hpp"
#include "sim/workload/cells.hpp"
#include "sim/workload/sacct_values.hpp"

namespace egret {

LogDates LogDates::of(const Workload& workload) {
  constexpr Seconds kEarliestDate = 5e8;  // In 1985. No log lasts so long, so its clock counts from 1970.
  const bool counts_from_1970 =
      !workload.jobs.empty() && workload.origin + workload.jobs.front().request.submit > kEarliestDate;
  return {counts_from_1970 ? 0 : workload.unix_start_time};
}

Seconds LogDates::on_clock(std::string_view text) const {
  std::string date(trimmed(text));
  if (const auto seconds = parse_number(date)) return *seconds;
  if (date.size() == std::string_view("2024-03-04T1000").size() && date.find(':') == std::string::npos)
    date.insert(date.end() - 2, ':');
  const auto time = sacct::parse_time_or_date(date);
  if (!time)
    throw InputError("{} is no time; write seconds on the log's clock, or a date like 2024-03-04T10:00", quote(text));
  if (!zero) throw InputError("{} is a date, and the log has none; write seconds on its clock", quote(text));
  return *time - *zero;
}

}  // namespace egret
