#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

/// A row of jobs.csv.
struct PastJob {
  std::string name;
  std::string user;
  std::string node_class;
  JobRequest request;  ///< Its id is the row's index. It has no user, queue or class restriction.
  Seconds admitted;    ///< When its user's limits let it into the queue.
  Seconds granted;     ///< When the policy chose it, and the search for its nodes began.
  Seconds start;
  Seconds finish;
  Seconds estimate;  ///< At the reference speed.
  CoreSet cores;
  std::string final_state;
  int attempts;

  Seconds wait() const { return start - request.submit; }
  Seconds run_time() const { return finish - start; }
  bool is_ahead_of(const PastJob& other) const {
    return std::pair(request.submit, request.id) < std::pair(other.request.submit, other.request.id);
  }
};

/// What a result folder says of where and when its jobs ran.
struct PastSchedule {
  Cluster cluster;
  std::vector<PastJob> jobs;
  std::vector<PastJob> outages{};  ///< Each as a job that holds a node while it is down. Their ids follow the jobs'.
};

/// Reads cluster.json and jobs.csv, and events.csv and node_failures.csv where the run wrote them.
PastSchedule read_past_schedule(const std::filesystem::path& folder);

}  // namespace egret
