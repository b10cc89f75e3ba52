#pragma once

// Reads back what a run wrote of its files, its cluster and its cores.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/cluster.hpp"

namespace egret {

/// Whether the run in this folder wrote the file. A user's own may lie there too, so a manifest has the last word.
bool run_wrote(const std::filesystem::path& folder, std::string_view file_name);

/// From the folder's cluster.json.
Cluster read_stored_cluster(const std::filesystem::path& folder);

/// What each node of a finished run was doing at any time, read back from its result folder.
class Occupation {
 public:
  struct NodeState {
    int busy_cores = 0;
    bool is_down = false;
  };
  /// A running job's last change of size.
  struct Resize {
    Seconds time;
    std::string job;
    int from;
    int to;
  };
  struct Snapshot {
    Seconds time = 0;
    int running = 0;
    int waiting = 0;
    std::vector<NodeState> nodes{};
    std::vector<Resize> resizes{};  ///< The latest first.
  };

  explicit Occupation(const std::filesystem::path& folder);

  const Cluster& cluster() const { return cluster_; }
  const std::string& name(NodeId node) const { return names_[node]; }
  Seconds first_submission() const { return first_submission_; }
  Seconds last_finish() const { return last_finish_; }

  Snapshot at(Seconds time) const;
  /// The nodes that a list such as "0-9, 15, fast, standard-2" names, in its order: numbers, ranges, classes and names.
  std::vector<NodeId> select(std::string_view list) const;

 private:
  struct PastJob {
    Seconds submit;
    Seconds start;
    Seconds finish;
    CoreSet cores;
    bool was_lost = false;  ///< It is an attempt before the last.
    std::string name{};
    int size = 0;
    int size_before = 0;  ///< If it began with a change of size.
  };
  struct Downtime {
    NodeId node;
    Seconds from;
    Seconds until;
  };

  void read_jobs(const std::filesystem::path& file, bool were_lost);
  void link_sizes();
  void read_failures(const std::filesystem::path& file);
  std::pair<NodeId, NodeId> nodes_named(const std::string& word) const;

  std::vector<std::string> names_;
  Cluster cluster_;
  std::vector<PastJob> jobs_;
  std::vector<Downtime> downtimes_;
  Seconds first_submission_ = kNever;
  Seconds last_finish_ = -kNever;
};

}  // namespace egret
