#pragma once

#include <boost/container/small_vector.hpp>

#include "models/core/demand.hpp"
#include "models/policies/site/occupancy.hpp"

namespace egret::slurm {

/// Consecutive nodes of one class, each of which has this room.
struct Stretch {
  NodeId first;
  int count;
  ClassId node_class;
  Room room;
  int leaf = -1;  ///< The switch on which they hang, if that is to count in place of their being consecutive.
};

template <class Item>
using ShortList = boost::container::small_vector<Item, 32>;

/// Chooses a job's nodes as Slurm's select plugins do: lowest weight first, then the smallest run of consecutive nodes
/// that is enough or else the largest, and the fullest node that is enough. `usable` is ascending. Returns the nodes in
/// the order of their choice, or none if they are too few.
ShortList<Stretch> best_fit(const Demand& demand, const Cluster& cluster, const ShortList<Stretch>& usable);

/// What the job takes of the nodes that best_fit() chose.
Allocation allocation_on(const Demand& demand, const ShortList<Stretch>& chosen);

/// Some nodes as they would be for one job if running jobs left, one after another. Idle nodes are kept as bits, and
/// only the others one by one.
class Vacancy {
 public:
  explicit Vacancy(const Occupancy& occupancy);

  /// Starts from the present. Both must outlive the questions.
  void begin(const Demand& demand, const NodeSet& nodes);
  /// A job that is only suspended keeps its memory and GPUs.
  void remove(const Lease& lease, bool is_suspended = false);
  bool has_room() const { return supply_->is_enough(); }
  /// As best_fit(), under the lowest and fullest switch that has enough. Or the nodes with the most free cores.
  ShortList<Stretch> choose(bool least_loaded = false) const;

 private:
  struct Open {
    Room room;
    Demand::Supply supply;
  };

  /// Gives a node more room, if it is one of the nodes.
  void widen(NodeId node, const Room& more);
  ShortList<Stretch> usable() const;
  void keep_under_one_switch(ShortList<Stretch>& nodes) const;

  const Occupancy& occupancy_;
  const Cluster& cluster_;
  const Demand* demand_ = nullptr;
  const NodeSet* nodes_ = nullptr;
  NodeSet idle_;
  NodeSet partly_free_;
  NodeSet supplying_;       ///< Of those.
  std::vector<Open> open_;  ///< By node. Only those of partly_free_ hold.
  std::optional<SupplyTotal> supply_;
};

}  // namespace egret::slurm
