#pragma once

#include <filesystem>
#include <optional>

#include "models/site/site.hpp"

namespace egret::slurm {

inline constexpr std::size_t kMaxPartitions = 10'000;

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

std::vector<std::filesystem::path> included_files(const std::string& bytes, const std::filesystem::path& file);

}  // namespace egret::slurm
