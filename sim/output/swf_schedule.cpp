#include "sim/output/swf_schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "models/core/file.hpp"
#include "sim/output/csv.hpp"

namespace egret {
namespace {

/// SWF has only numbers. A table keeps its names if all are numbers; otherwise its entries are numbered from 1.
class SwfNumbering {
 public:
  explicit SwfNumbering(const NameTable& names) : names_(names) {
    for (NameId id = 0; id < names.size() && keeps_names_; ++id) {
      keeps_names_ = !names[id].empty() && names[id].find_first_not_of("0123456789") == std::string_view::npos;
    }
  }

  std::string operator()(std::optional<NameId> id) const {
    if (!id) return "-1";
    return keeps_names_ ? std::string(names_[*id]) : std::to_string(*id + 1);
  }

 private:
  const NameTable& names_;
  bool keeps_names_ = true;
};

std::string swf_kilobytes(double bytes) { return bytes > 0 ? csv_number(bytes / 1024) : "-1"; }

int swf_status(const JobRecord& record) {
  constexpr int kCancelled = 5;
  if (!record.ran()) return kCancelled;
  return record.state == JobState::kCompleted ? 1 : 0;
}

}  // namespace

void write_swf_schedule(const Workload& workload, const Cluster& cluster, const Outcome& outcome,
                        const std::filesystem::path& file) {
  OutputFile output(file);
  output.write(fmt::format(
      "; Version: 2.2\n; Computer: simulated by Egret\n; MaxJobs: {0}\n; MaxRecords: {0}\n; Preemption: No\n"
      "; MaxNodes: {1}\n; MaxProcs: {2}\n; Note: a job's partition is its slowest node class, counted from 1\n",
      workload.jobs.size(), cluster.node_count(), cluster.core_count()));

  // Jobs that waited for others were submitted later than the log said.
  std::vector<JobId> order(workload.jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](JobId id) { return workload.jobs[id].request.submit; });

  const SwfNumbering job_number(workload.job_names);
  const SwfNumbering user(workload.users);
  const SwfNumbering executable(workload.executables);
  const SwfNumbering queue(workload.queues);
  for (const JobId id : order) {
    const JobRequest& job = outcome.as_run(workload.jobs[id].request);
    const JobRecord& record = outcome.records[id];
    const auto if_ran = [&](double value) { return record.ran() ? csv_number(value) : "-1"; };
    const std::span<const CoreRange> ranges = outcome.cores(record);
    const int cores =
        std::transform_reduce(ranges.begin(), ranges.end(), 0, std::plus(), std::mem_fn(&CoreRange::size));
    const Seconds limit = record.ran() ? cluster.duration(job.limit, record.slowest_class) : job.limit;
    output.write(fmt::format(
        "{} {} {} {} {} -1 {} {} {} {} {} {} -1 {} {} {} -1 -1\n", job_number(id),
        csv_number(workload.origin + job.submit), if_ran(record.start - job.submit), if_ran(record.run_time),
        if_ran(cores), swf_kilobytes(workload.jobs[id].used_memory_per_core), job.cores, csv_number(limit),
        swf_kilobytes(static_cast<double>(job.memory_per_core)), swf_status(record), user(job.user),
        executable(job.executable), queue(job.queue), if_ran(record.slowest_class + 1)));
  }
  output.close();
}

}  // namespace egret
