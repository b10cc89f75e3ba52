#pragma once

#include "models/core/demand.hpp"

/// Jobs whose nodes are not alike.
namespace egret {

/// Brings a job's slices into the form that Demand needs: at most Demand::kSizes, of which any two are nested or lie in
/// different classes. Where they are not so already, it parts their classes, or else enlarges some. Nothing if that
/// fails.
std::optional<std::vector<Slices>> arrange_slices(std::vector<Slices> slices, const JobRequest& job,
                                                  const Cluster& cluster);

/// For a job that cannot be spread evenly over its number of nodes: gives it slices for the smallest nodes that hold it
/// together. False if it is left as it is.
bool spread_unevenly(JobRequest& job, const Cluster& cluster, ShapeTable& shapes);

}  // namespace egret
