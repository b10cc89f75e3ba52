#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/core/json.hpp"
#include "models/gradient/node.hpp"
#include "sim/simgrid/gradient/options.hpp"

namespace egret {

/// Writes gradient.json for the report: some views of the gradient surface, and the messages of one hunt.
/// Its size depends neither on the length of the log nor on the size of the cluster.
class Recorder {
 public:
  Recorder(World& world, const ProtocolOptions& options);

  /// True if this is now the hunt that is traced.
  bool on_hunt(JobId job, const gradient::Quarry& quarry, NodeId home);
  void on_send(const gradient::Message& message);
  void on_delivery(const gradient::Message& message);
  void on_launch(gradient::HuntId hunt, std::span<const gradient::Node> nodes);
  void report(Outcome& outcome, const Json* film = nullptr) const;

 private:
  struct Frame {
    Seconds time;
    std::vector<gradient::Proximity> proximities;  ///< Class after class.
  };
  struct Arrow {
    gradient::Kind kind;
    NodeId from;
    NodeId to;
    Seconds sent;
    std::optional<Seconds> arrived{};
  };
  struct TracedHunt {
    gradient::HuntId hunt = 0;
    JobId job = 0;
    NodeId home = 0;
    bool is_final = false;
    Seconds began = 0;
    std::optional<Seconds> launched{};
    std::vector<Arrow> arrows{};
    std::int64_t left_out = 0;
  };

  void add_frame(std::span<const gradient::Node> nodes);

  World& world_;
  const ProtocolOptions& options_;
  const Cluster& cluster_;
  int width_;
  int shown_nodes_;
  std::size_t most_frames_;
  std::size_t launches_ = 0;
  std::size_t launches_per_frame_ = 1;
  std::vector<Frame> frames_;
  TracedHunt traced_;
};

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
