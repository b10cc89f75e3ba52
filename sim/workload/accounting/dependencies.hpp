#pragma once

#include <span>
#include <string>

#include "models/replay/workload.hpp"

namespace egret {

/// The --dependency of a job.
struct AskedDependencies {
  std::uint32_t line;
  std::string text;  ///< Such as "afterok:7:8,after:9+30", or "afterany:7?afterany:8".
  bool is_put_off;   ///< Something else held it too.
};

/// Links the jobs, of one cluster and under their logged ids, to those that they name. A job whose predecessors are all
/// there is no longer held until the log made it eligible. `asked` ascends by line, and `submits` has each job's
/// submission.
void link_dependencies(Workload& workload, std::span<const AskedDependencies> asked, std::span<const Seconds> submits);

}  // namespace egret
