#pragma once

#include <unordered_map>

#include "models/core/cluster.hpp"
#include "sim/slurm/field.hpp"

namespace egret::slurm {

/// A cluster's nodes as its records name them, until they are sorted into classes.
class NodeTable {
 public:
  static constexpr std::size_t kMaxNodes = 1'000'000;
  static constexpr std::size_t kMaxMentions = 20'000'000;  ///< Of nodes, over all lists.

  struct Classes {
    std::vector<NodeClass> classes;
    std::vector<std::vector<ClassId>> of_partition;
  };

  /// Without `has_sockets`, nodes that differ only in their sockets are alike.
  NodeTable(Remarks& remarks, bool has_sockets) : remarks_(remarks), has_sockets_(has_sockets) {}

  void add_nodes(const Record& record);
  void add_node_set(const Record& record);
  /// From now on these nodes are in no class.
  void leave_out(const Field& list);
  /// Partitions are numbered from 0, and come in that order.
  void add_partition(const Field& list);
  /// Nodes that are given none have fabric 0. A name that is no node's is passed over.
  void set_fabric(const std::vector<std::string>& names, int fabric);
  /// Nodes that agree in their kind, their partitions and their fabric form a class.
  Classes sort_into_classes() const;

 private:
  struct Node {
    std::string name;
    std::size_t kind;
    bool is_left_out = false;
    std::vector<int> partitions{};
    int fabric = 0;
  };

  /// Of node names, node sets or ALL.
  std::vector<std::size_t> look_up(const Field& list);
  void count_mentions(const Field& list, std::size_t more);

  Remarks& remarks_;
  bool has_sockets_;
  std::vector<NodeClass> kinds_;
  std::vector<Node> nodes_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::unordered_map<std::string, std::vector<std::size_t>> sets_;
  int partitions_ = 0;
  std::size_t mentions_ = 0;
};

}  // namespace egret::slurm
