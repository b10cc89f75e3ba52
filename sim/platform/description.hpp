#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "models/core/cluster.hpp"
#include "models/core/json.hpp"
#include "models/core/parameter.hpp"
#include "sim/platform/background_load.hpp"
#include "sim/platform/platform.hpp"
#include "sim/platform/topology.hpp"
#include "sim/slurm/field.hpp"

namespace egret {

inline constexpr int kMaxNodes = 20'000'000;
inline constexpr int kMaxClusterCores = 200'000'000;
inline constexpr int kMaxNodeCores = 1'000'000;
inline constexpr double kMaxClassBytes = 1e18;  ///< Of all nodes of a class.

struct NetworkDescription {
  std::unique_ptr<Topology> topology;
  double bandwidth = 1.25e9;  ///< Bytes/s, each way, of the links between switches. A node's link has its class's.
  Seconds latency = 50e-6;    ///< Of each link.
  double links = 0;           ///< At most this many.
};

/// What Egret's JSON or Slurm's configuration says of a platform. It needs no SimGrid.
struct PlatformDescription {
  std::vector<NodeClass> classes;
  std::vector<std::optional<BackgroundLoad>> background_loads;  ///< By class.
  NetworkDescription network;
  bool spreads_jobs = false;
  PlatformSite site{};
};

/// Files that it names are looked for in `folder`.
PlatformDescription describe_platform(const JsonField& root, const std::filesystem::path& folder,
                                      const Settings& settings);

/// `bytes` are those of `file`: a slurm.conf, or what scontrol shows of nodes and partitions.
PlatformDescription describe_slurm_platform(const std::string& bytes, const std::filesystem::path& file,
                                            const Settings& settings);

/// Counts `platform.bandwidth` and `platform.latency` as read. Call it where the network decides anything.
void use_network_settings(const Settings& settings);

/// `resized`: the number of nodes is not the file's, so a torus or a fat tree is stretched to hold them.
NetworkDescription describe_topology(const JsonField& network, int nodes, bool resized);

std::int64_t total_nodes(const std::vector<NodeClass>& classes);

/// Why no platform can have these classes: they are past a limit, or their nodes' names clash. Nothing if one can.
std::optional<std::string> problem_with(const std::vector<NodeClass>& classes);

/// Whether the state may follow those that the class has: it is slower than they are, and draws no more.
bool is_next_slower(const PowerState& state, const NodeClass& nodes);

/// Applies `platform.add_nodes`. A class that loses all of its nodes goes, also from the partitions of the platform's
/// site.
void add_nodes(PlatformDescription& platform, const Settings& settings);

/// The entries of a parameter that lists several, parted by semicolons. None if it is unset.
std::vector<std::string> listed_changes(const Settings& settings, const Parameter<std::string>& parameter);

/// The same where each is NAME=VALUE or NAME:VALUE. Commas part them too.
std::vector<slurm::Field> named_changes(const Settings& settings, const Parameter<std::string>& parameter,
                                        std::string_view example);

/// What SimGrid does not tell of a platform once it has loaded it.
struct XmlSurvey {
  std::map<std::string, BackgroundLoad> profiles;            ///< By file name.
  std::map<std::string, std::string> profile_of_host;        ///< The file name, by the host's.
  std::map<std::string, std::vector<int>> torus_of_cluster;  ///< For every <cluster>: its sizes, if it is a torus.
  bool has_doctype = false;
  bool has_lone_topology = false;       ///< A torus, fat tree or dragonfly <cluster> with no zone around it.
  std::set<std::string> link_profiles;  ///< File names. Only SimGrid reads these.
};

/// Also refuses what would change the simulation behind Egret's back, and platforms that are too large.
XmlSurvey survey_xml(const std::filesystem::path& file, const std::string& text);

}  // namespace egret
