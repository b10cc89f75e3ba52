#pragma once

#include "models/core/cluster.hpp"
#include "sim/slurm/remarks.hpp"

namespace egret::slurm {

/// The cores, memory, GPUs, features and weight that jobs find on the nodes of a NodeName record.
NodeClass read_node_kind(const Record& record, Remarks& remarks);

}  // namespace egret::slurm
