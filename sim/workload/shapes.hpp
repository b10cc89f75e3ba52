#pragma once

#include "models/core/cluster.hpp"
#include "models/core/parameter.hpp"
#include "models/replay/workload.hpp"

namespace egret {

/// Takes out of the jobs' shapes what the cluster does not describe, with a notice for each part.
void fit_shapes(Workload& workload, const Cluster& cluster, const Settings& settings);

/// For a job whose cores have been multiplied by `factor`: its nodes follow, each with as many GPUs as before.
void scale_shape(JobRequest& job, double factor, ShapeTable& shapes);

}  // namespace egret
