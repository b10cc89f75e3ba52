#pragma once

#include "models/replay/workload.hpp"

namespace egret {

/// Call it after removing or reordering jobs, while each still has its old id. It makes ids equal positions again, and
/// lets names and dependencies follow. A dependency on a job that is gone is dropped and counted.
void renumber_jobs(Workload& workload);

/// Keeps the jobs [begin, end), and the skipped records that stand among them in the file.
void keep_jobs(Workload& workload, std::size_t begin, std::size_t end);

int widest_job(const Workload& workload);

}  // namespace egret
