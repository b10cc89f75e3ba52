#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/planner/calendar.hpp"

namespace egret {

/// A row of jobs.csv.
struct PastJob {
  std::string name;
  std::string user;
  std::string node_class;
  JobRequest request;  ///< Its id is the row's index. It has no user or queue.
  Seconds admitted;    ///< When its user's limits let it into the queue.
  Seconds granted;     ///< When the policy chose it, and the search for its nodes began.
  Seconds start;
  Seconds finish;
  Seconds estimate;  ///< At the reference speed.
  CoreSet cores;
  std::string final_state;
  int attempts;
  Seconds saved_time = 0;  ///< What checkpoints kept of its earlier attempts, which counts as run time.

  double slowdown = 1;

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
  std::vector<PastJob> lost_attempts{};  ///< Their ids follow those.
  Calendar calendar{};
  ShapeTable shapes{};
};

/// Reads cluster.json and jobs.csv, and the other files about jobs and nodes that the run wrote.
PastSchedule read_past_schedule(const std::filesystem::path& folder);

}  // namespace egret
