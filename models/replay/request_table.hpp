#pragma once

#include <deque>
#include <vector>

#include "models/core/job.hpp"

namespace egret {

/// Another request for some of a workload's jobs. Each keeps its address.
class RequestTable {
 public:
  bool empty() const { return requests_.empty(); }
  /// Null if the job has none.
  const JobRequest* find(JobId job) const {
    return job < places_.size() && places_[job] > 0 ? &requests_[places_[job] - 1] : nullptr;
  }
  JobRequest& set(const JobRequest& job) {
    if (job.id >= places_.size()) places_.resize(job.id + 1);
    std::uint32_t& place = places_[job.id];
    if (place > 0) return requests_[place - 1] = job;
    place = static_cast<std::uint32_t>(requests_.size() + 1);
    return requests_.emplace_back(job);
  }
  void erase(JobId job) {
    if (job < places_.size()) places_[job] = 0;
  }

 private:
  std::vector<std::uint32_t> places_;  ///< By job, counted from 1.
  std::deque<JobRequest> requests_;
};

}  // namespace egret
