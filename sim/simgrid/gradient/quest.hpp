#pragma once

#include <list>
#include <map>

#include "models/gradient/hunt.hpp"

namespace egret {

/// A job that has yet to find its nodes.
struct Quest {
  JobId job;
  Allocation like;
  NodeId home;
  Seconds began;
  gradient::Quarry quarry;
};

/// Those of one hunt, in the order in which they will start.
using Quests = std::list<Quest>;

/// What a job needs that is to get nodes like these. Its rank and its limit are left to the caller.
gradient::Quarry quarry_of(const JobRequest& job, const Allocation& like, const Cluster& cluster);

/// For a job that binds nodes: the slices of `like`, class by class, on the nodes that were found.
std::vector<NodeShare> shares_on(std::span<const gradient::Part> parts, const Allocation& like);

/// The open hunt for the like jobs that were submitted with this one. Null if there is none, or if another job for the
/// same nodes came between.
Quests* array_of(const Quest& quest, std::map<gradient::HuntId, Quests>& open_hunts);

}  // namespace egret
