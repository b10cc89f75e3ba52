#pragma once

#include "sim/slurm/syntax.hpp"

namespace egret::slurm {

/// The records of a slurm.conf or of scontrol's output, brought to one form: DEFAULT lines are applied, and a key with
/// several names is found under one.
struct ClusterRecords {
  bool is_slurm_conf = false;
  Record settings{};  ///< Those of the whole cluster.
  std::vector<Record> nodes{};
  std::vector<Record> node_sets{};
  std::vector<Record> partitions{};
  std::vector<Field> unusable_nodes{};  ///< Lists of them.
};

/// Whether scontrol printed these nodes.
bool is_node_listing(const std::vector<Line>& lines);

ClusterRecords read_conf_records(const std::vector<Line>& lines, const std::filesystem::path& folder, Remarks& remarks);
ClusterRecords read_listed_records(const std::vector<Line>& lines, Remarks& remarks);
/// For a listing of nodes alone: the partitions that they say they are in.
std::vector<Record> partitions_of_nodes(const std::vector<Record>& nodes);

}  // namespace egret::slurm
