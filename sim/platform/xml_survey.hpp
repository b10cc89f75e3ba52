#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/platform/background_load.hpp"

namespace egret {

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
