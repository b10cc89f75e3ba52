#pragma once

#include "models/replay/workload.hpp"

namespace egret {

/// By JobId: the job's id in another workload, if it is there.
using NewIds = std::vector<std::optional<JobId>>;

/// Adds the dependencies, arrays and joint jobs of `from` to `to`. Returns how many jobs lose a predecessor.
std::int64_t copy_links(const Workload& from, const NewIds& new_id, Workload& to);
/// Replaces those of `to`.
void take_links(Workload& from, Workload& to);

/// The ascending ids of each name that several jobs have.
std::vector<std::vector<JobId>> jobs_of_one_name(const Workload& workload);

/// Call it after removing or reordering jobs, while each still has its old id. It makes ids equal positions again, and
/// lets names and dependencies follow. A dependency on a job that is gone is dropped and counted.
void renumber_jobs(Workload& workload);

/// Keeps the jobs [begin, end), and the skipped records that stand among them in the file.
void keep_jobs(Workload& workload, std::size_t begin, std::size_t end);

int widest_job(const Workload& workload);

}  // namespace egret
