#pragma once

#include <optional>
#include <span>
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

}  // namespace egret
