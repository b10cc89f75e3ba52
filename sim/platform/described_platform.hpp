#pragma once

#include "sim/platform/description.hpp"

namespace egret {

/// A platform of Egret's JSON or Slurm's configuration, whose routes follow from its Topology.
class DescribedPlatform final : public Platform {
 public:
  DescribedPlatform(PlatformDescription description, PlatformUse use);

  const BackgroundLoad* background_load(NodeId node) const override;
  bool has_background_load() const override;
  std::string network_summary() const override;
  std::vector<std::string> link_names() const override;
  Route route(NodeId from, NodeId to) const override;
  Seconds latency(NodeId from, NodeId to) const override {
    return from == to ? 0 : network_.latency * network_.topology->hops(from, to);
  }
  /// Two links for each of link_names(): from its lower vertex, and back.
  Wiring wiring() const override;
  void add_usual_route(const Wiring& wiring, Vertex from, Vertex to, std::vector<int>& links) const override;
  std::optional<std::vector<std::vector<NodeId>>> physical_neighbours() const override;

  const NetworkDescription& network() const { return network_; }
  /// Too many links to simulate are an InputError.
  void check_link_count() const;
  double bandwidth_between(Vertex one, Vertex other) const;
  std::string link_name(Vertex one, Vertex other) const;

 private:
  NetworkLayout known_layout() const override { return network_.topology->layout(); }
  bool is_node(Vertex vertex) const { return vertex < cluster().node_count(); }

  std::vector<std::optional<BackgroundLoad>> background_loads_;
  NetworkDescription network_;
};

}  // namespace egret
