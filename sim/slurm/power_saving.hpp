#pragma once

#include "sim/slurm/cluster_records.hpp"
#include "sim/slurm/node_table.hpp"

namespace egret::slurm {

/// Gives the classes what SuspendTime, SuspendExcNodes, SuspendExcParts and ResumeTimeout say.
void read_power_saving(const ClusterRecords& records, NodeTable::Classes& sorted, Remarks& remarks);

}  // namespace egret::slurm
