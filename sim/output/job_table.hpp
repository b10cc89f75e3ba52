#pragma once

#include "models/replay/outcome.hpp"
#include "sim/output/csv.hpp"

namespace egret {

/// Prints the rows of jobs.csv and attempts.csv. Other columns go between the first and the last ones.
class JobTable {
 public:
  JobTable(const Workload& workload, const Cluster& cluster);

  static void write_header(RowWriter& row, const std::vector<std::string_view>& other_columns = {});
  /// `ending` has the cells `success` and `final_state`.
  void write_first_columns(RowWriter& row, const JobRequest& job, const JobRecord& record, const JobTimes& times,
                           std::span<const CoreRange> cores, std::string_view ending) const;
  void write_last_columns(RowWriter& row, const JobRequest& job, const JobTimes& times,
                          std::span<const CoreRange> cores) const;

 private:
  const Workload& workload_;
  const Cluster& cluster_;

  // As cells.
  std::string workload_name_;
  std::vector<std::string> users_;
  std::vector<std::string> queues_;
  std::vector<std::string> classes_;
};

}  // namespace egret
