#pragma once

#include <set>
#include <unordered_map>

#include "sim/platform/platform.hpp"

namespace egret {

/// A platform's network as its failures leave it. A message keeps its usual route while that works, and otherwise takes
/// one of the fewest hops. A dead node forwards nothing.
class Network {
 public:
  struct Path {
    bool exists = true;
    std::vector<int> detour{};  ///< Its Wiring::links. Empty on the usual route.

    bool operator==(const Path&) const = default;
  };
  /// Nodes that are up and can reach each other are on one side. A dead node is on none.
  static constexpr int kNoSide = -1;

  Network(Platform& platform, bool can_fail) : platform_(platform), can_fail_(can_fail) {}

  bool can_fail() const { return can_fail_; }
  /// By its place in Platform::link_names().
  void set_link(int link, bool up);
  void set_node(NodeId node, bool up);

  /// Whether every usual route works.
  bool is_whole();
  /// Its ends may be dead nodes.
  Path path(Vertex from, Vertex to);
  /// Of a path that exists.
  Route route(NodeId from, NodeId to, const Path& path);

  int side_of(NodeId node) { return can_fail_ ? sides().of_node[node] : 0; }
  int side_count() { return static_cast<int>(sides().nodes.size()); }
  int nodes_on(int side, ClassId node_class) { return sides().nodes[side][node_class]; }
  int nodes_on(int side);
  bool can_reach(NodeId from, NodeId to) { return side_of(from) == side_of(to) && side_of(to) != kNoSide; }

  /// Such as "after the failure of the node 'a' and the links 'b:c' and 'c:d'".
  std::string failures_text() const;

 private:
  struct Sides {
    std::vector<int> of_node;
    std::vector<std::vector<int>> nodes;  ///< By side and class.
  };
  /// How a search came to a vertex.
  struct Hop {
    Vertex from = -1;
    int link = Wiring::kNoLink;
  };

  const Wiring& wiring();
  const Sides& sides() { return sides_ ? *sides_ : sides_.emplace(find_sides()); }
  Sides find_sides();
  /// Goes on from `source` to each vertex that has no hop yet. Returns those.
  std::vector<Vertex> search(Vertex source, std::vector<Hop>& hops);
  void forget();

  Platform& platform_;
  bool can_fail_;
  std::set<int> dead_links_;
  std::set<NodeId> dead_nodes_;
  std::optional<bool> nodes_forward_;
  std::optional<Wiring> wiring_;
  std::optional<Sides> sides_;
  std::unordered_map<Vertex, std::vector<Hop>> searches_;  ///< By source.
  std::vector<int> usual_;
};

}  // namespace egret
