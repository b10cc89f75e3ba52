#pragma once

#include <array>
#include <filesystem>
#include <memory>

#include "models/core/parameter.hpp"
#include "models/planner/node_choice.hpp"
#include "models/site/site.hpp"
#include "sim/platform/background_load.hpp"

namespace egret {

/// The path between two nodes when nothing else uses it.
struct Route {
  Seconds latency = 0;
  double bandwidth = kNever;  ///< Bytes/s of the narrowest link.
  int hops = 0;               ///< Links crossed.
};

using Vertex = int;  ///< A node, by its NodeId. Switches and other points of the network are numbered after the nodes.

/// A network as a directed graph, in which to find a way round failures.
struct Wiring {
  struct Link {
    int name;  ///< Its place in Platform::link_names().
    Seconds latency;
    double bandwidth;
    std::array<NodeId, 2> nodes{-1, -1};  ///< Those that it joins, where nodes forward messages.
  };
  struct Arc {
    Vertex to;
    int link;
  };
  static constexpr int kNoLink = -1;

  std::vector<Link> links;
  std::vector<std::vector<Arc>> arcs;  ///< By the vertex that they leave.
};

/// What a run needs of its platform, and that must be known before SimGrid's engine is made.
struct PlatformUse {
  bool runs_tasks = false;  ///< SimGrid uses its model of parallel tasks, for messages too.
  /// See Cluster::fill_in_order(). An XML file's hosts keep their order, so a class is a run of like ones.
  bool fills_in_order = false;
  bool is_for_batsim = false;  ///< An XML file's hosts are ordered by name, and times do not scale with speed.
};

/// What a platform file says beside its nodes and its network.
struct PlatformSite {
  std::optional<Site> rules{};
  bool is_slurm_conf = false;
  std::vector<std::string> removed_classes{};  ///< By `platform.add_nodes`.
  std::vector<std::string> notices{};          ///< One line each, for the user.
};

/// A cluster and its network.
class Platform {
 public:
  Platform(Cluster cluster, PlatformSite site, PlatformUse use);
  virtual ~Platform() = default;

  Cluster& cluster() { return cluster_; }
  const Cluster& cluster() const { return cluster_; }
  const PlatformSite& site() const { return site_; }
  bool runs_tasks() const { return runs_tasks_; }

  /// Null for a node that has none. Nodes with the same profile share one object.
  virtual const BackgroundLoad* background_load(NodeId node) const = 0;
  virtual bool has_background_load() const = 0;
  /// The network in a few words, such as "10 x 10 torus, 1.25 GB/s, 50 us".
  virtual std::string network_summary() const = 0;
  /// Links are named the same in both directions: "A:B" after their ends on a JSON platform.
  virtual std::vector<std::string> link_names() const = 0;

  /// Checks that every two nodes have a route, which all that follows needs. A missing one is an InputError.
  virtual void prepare_routes() {}
  /// From a node to itself it crosses no link.
  virtual Route route(NodeId from, NodeId to) const = 0;
  /// That route's alone, which may be quicker to find.
  virtual Seconds latency(NodeId from, NodeId to) const { return route(from, to).latency; }
  virtual Wiring wiring() const = 0;
  /// Appends the links of that wiring which the route between two different hosts crosses.
  virtual void add_usual_route(const Wiring& wiring, Vertex from, Vertex to, std::vector<int>& links) const = 0;
  NetworkLayout layout() const;
  /// On a direct network, each node's neighbours one link away. Nothing on a switched one.
  virtual std::optional<std::vector<std::vector<NodeId>>> physical_neighbours() const = 0;

 private:
  /// Empty: the hops between consecutive nodes tell it.
  virtual NetworkLayout known_layout() const = 0;

  Cluster cluster_;
  PlatformSite site_;
  bool runs_tasks_;
};

struct PlatformFile {
  enum class Format { kJson, kXml, kSlurm };

  static PlatformFile read(const std::filesystem::path& path);
  /// Single-core nodes with no memory limit, on a star.
  static PlatformFile identical(int processors);
  /// The profiles and included files that it names, which belong to a run's inputs.
  std::vector<std::filesystem::path> referenced_files() const;

  std::filesystem::path path;
  std::string text;
  Format format = Format::kJson;
};

/// Of Egret's JSON or Slurm's configuration, which the `platform.*` parameters override. Only SimGrid reads its XML.
std::unique_ptr<Platform> make_platform(const PlatformFile& file, const Settings& settings = {}, PlatformUse use = {});

}  // namespace egret
