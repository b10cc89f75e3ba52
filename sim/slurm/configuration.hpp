#pragma once

#include <filesystem>
#include <optional>
#include <unordered_map>

#include "models/core/parameter.hpp"
#include "models/core/time_zone.hpp"
#include "models/site/site.hpp"

namespace egret::slurm {

/// A cluster as a slurm.conf describes it, or the output of `scontrol show nodes` and `scontrol show partitions`.
struct Configuration {
  std::vector<NodeClass> classes;
  Site site;
  bool is_slurm_conf = false;  ///< What scontrol prints lacks the settings of the whole cluster.
  std::vector<std::string> notices{};
};

/// Whether a file that begins with these bytes is one of those.
bool is_configuration(const std::string& bytes);

/// `bytes` are those of `file`. The output of `scontrol show partitions` in `partitions` replaces the file's own.
Configuration read_configuration(const std::string& bytes, const std::filesystem::path& file,
                                 const std::optional<std::filesystem::path>& partitions = {});

/// With its topology.conf.
std::vector<std::filesystem::path> included_files(const std::string& bytes, const std::filesystem::path& file);
/// Empty if it has none.
std::string cluster_name(const std::string& bytes, const std::filesystem::path& file);

/// Applies the parameters that hold under every policy: the use of nodes, and what is enforced.
void override_site_keys(std::optional<Site>& site, const Settings& settings, std::vector<std::string>& notices);

/// How much of Slurm's scheduler a run has. Each includes the one before.
enum class SchedulerUse { kPreemption, kPriorities, kAll };

/// Fills in that much of Site::scheduler, from Site::scheduler_keys and the `slurm.*` parameters, which override them.
void configure_scheduler(Site& site, const Settings& settings, std::vector<std::string>& notices,
                         SchedulerUse use = SchedulerUse::kAll);
/// The least that reads a key of slurm.conf, or an option.
SchedulerUse use_of(std::string_view key);

using NodesByName = std::unordered_map<std::string, NodeId>;

NodesByName nodes_by_name(const Cluster& cluster);

/// As few half-open ranges as hold these nodes.
std::vector<std::pair<NodeId, NodeId>> node_ranges(std::vector<NodeId> nodes);

/// What a log tells of the dates in a list of reservations.
struct LogSpan {
  TimeZone zone{};
  Seconds zero = 0;  ///< The instant at which its clock read 0.
  /// Of its submissions, on its clock. Nothing without a log.
  std::optional<std::pair<Seconds, Seconds>> first_and_last{};
};

/// The output of `scontrol show reservation`.
std::vector<AdvanceReservation> read_reservations(const std::filesystem::path& file, const Cluster& cluster,
                                                  std::vector<std::string>& notices, const LogSpan& log = {});

// What sacctmgr exports. Each reader replaces the site's own part of that kind, and adds to `notices`.

/// The file of `sacctmgr dump`.
void read_associations(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices);

/// The output of `sacctmgr -P show qos`, with any of its columns.
void read_qos(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices);

/// The output of `sshare --all --parsable2`, for a site that has its accounts.
void read_usage(const std::filesystem::path& file, Site& site, std::vector<std::string>& notices);

/// For a site from a slurm.conf, once both are read: keeps only what its AccountingStorageEnforce has Slurm enforce.
void apply_enforcement(Site& site, std::vector<std::string>& notices);

}  // namespace egret::slurm
