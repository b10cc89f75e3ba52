#pragma once

#include "models/site/site.hpp"
#include "sim/slurm/remarks.hpp"

namespace egret::slurm {

/// All of a PartitionName record but its nodes.
QueueRule read_partition(const Record& record, Remarks& remarks);

/// What SelectType, SelectTypeParameters, DefMemPerCPU and DefMemPerNode say, of a partition or of the cluster.
NodeUse read_node_use(const Record& record, Remarks& remarks);

}  // namespace egret::slurm
