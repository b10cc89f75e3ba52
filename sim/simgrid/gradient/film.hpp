#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "models/core/json.hpp"
#include "models/gradient/node.hpp"
#include "sim/simgrid/gradient/options.hpp"

namespace egret {

/// An unbroken stretch of the protocol, event by event, for the report's player. Of a large cluster it records nothing.
class Film {
 public:
  Film(World& world, const ProtocolOptions& options, const std::vector<gradient::Node>& nodes)
      : world_(world), options_(options), nodes_(nodes) {}

  /// Begins anew with the nodes as they are.
  void restart();
  void name_hunt(gradient::HuntId hunt, JobId job);
  /// Call it before the event takes effect: what changes until the next one is put down to it.
  void add(std::string_view kind, NodeId from, NodeId to, gradient::HuntId hunt = 0) {
    if (is_running_) add_step({world_.now(), kind, from, to, hunt});
  }
  /// Null if there is none.
  Json finish();

 private:
  /// The cores reserved, then the proximity for each class.
  using NodeState = std::vector<int>;
  struct Step {
    Seconds time;
    std::string_view kind;
    NodeId from;
    NodeId to;
    gradient::HuntId hunt;
    std::vector<std::pair<NodeId, NodeState>> changes{};
  };

  NodeState state_of(const gradient::Node& node) const;
  void add_step(Step step);
  void close_step();

  World& world_;
  const ProtocolOptions& options_;
  const std::vector<gradient::Node>& nodes_;
  bool is_running_ = false;
  std::vector<NodeState> first_;
  std::vector<NodeState> latest_;
  std::vector<Step> steps_;
  std::map<gradient::HuntId, JobId> jobs_;
};

}  // namespace egret
