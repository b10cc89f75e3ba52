#pragma once

#include <boost/dynamic_bitset.hpp>
#include <vector>

#include "models/core/demand.hpp"

namespace egret {

/// Which cores no job holds. They are kept as ranges, so that nothing grows with the machine, until jobs are placed
/// node by node: that leaves a range on almost every node, and a bit for each core is then faster.
class FreeCores {
 public:
  explicit FreeCores(const Cluster& cluster);

  void use_bits();
  bool is_free(CoreId core) const;
  /// Only before use_bits().
  int count(ClassId node_class) const;

  /// Adds the smallest range that holds the share, else, or on a cluster that fills in order, the class's lowest
  /// cores. Only before use_bits().
  void choose(ClassShare share, CoreSet& chosen) const;
  /// Adds the node's lowest free cores.
  void choose(const NodeShare& share, CoreSet& chosen) const;

  /// Cores that are not free are a SimulationError.
  void remove(CoreRange range, ClassId node_class);
  void add(CoreRange range, ClassId node_class);

 private:
  const Cluster* cluster_;
  std::vector<CoreSet> ranges_;  ///< By class.
  boost::dynamic_bitset<> bits_;
};

}  // namespace egret
